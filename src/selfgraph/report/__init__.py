"""One offline page that shows whether a model worked."""

from selfgraph.report.page import check_report_file, write_report

__all__ = ["check_report_file", "write_report"]
