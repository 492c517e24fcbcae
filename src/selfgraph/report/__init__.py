"""The report: one HTML page, which needs no network, on a fitted model and its vectors."""

from selfgraph.report.budget import check_report_memory
from selfgraph.report.page import check_report_file, write_report

__all__ = ["check_report_file", "check_report_memory", "write_report"]
