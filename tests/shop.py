"""A small database with every kind of key, as data frames and as SQL."""

import numpy as np
import pandas as pd
import pytest

KEYS = {
    "categories.parent_id": "categories",
    "products.category_id": "categories",
    "customers.country": "countries",
    "orders.customer_id": "customers",
    "order_lines.order_id": "orders",
    "order_lines.product_id": "products",
    "returns.order_id+line_no": "order_lines",
    "returns.order_id": "orders",
    "wishes.customer_id": "customers",
    "wishes.product_id": "products",
}
PRIMARY = {
    **{name: ["id"] for name in ("categories", "products", "customers", "orders")},
    "countries": ["code"],
    "order_lines": ["order_id", "line_no"],
}


def frames():
    """Order n is placed n − 1 days after 2024-01-01, and is shipped five days later."""
    random, orders = np.random.default_rng(0), np.arange(1, 61)
    placed = pd.date_range("2024-01-01", periods=60)
    wishes = {"customer_id": np.arange(40) % 30 + 1, "product_id": np.arange(40) * 7 % 19 + 1}
    columns = {
        "categories": {"id": [1, 2, 3, 4], "parent_id": pd.array([None, 1, 1, 2], "Int64")},
        "countries": {"code": ["NA", "NO", "PE"], "area": [824.5, 385.2, 1285.2]},
        "products": {
            "id": range(1, 21),
            "category_id": np.arange(20) % 4 + 1,
            "price": random.uniform(1, 90, 20).round(2),
        },
        "customers": {
            "id": range(1, 31),
            "country": ["NA", "NO", "PE"] * 10,
            "orders": random.integers(1, 9, 30),
            "segment": ["new", "loyal"] * 15,
        },
        "orders": {
            "id": orders,
            "customer_id": orders % 30 + 1,
            "placed_at": placed,
            "shipped_at": placed + pd.Timedelta(days=5),
        },
        "order_lines": {
            "order_id": orders.repeat(2),
            "line_no": [1, 2] * 60,
            "product_id": random.integers(1, 21, 120),
            "quantity": random.integers(1, 5, 120),
        },
        "returns": {
            "order_id": [3, 3, 50],
            "line_no": [1, 2, 2],
            "reason": ["size", "size", "late"],
        },
        "wishes": wishes,
    }
    return {name: pd.DataFrame(each) for name, each in columns.items()}


def keys_of(graph):
    tables = graph.schema.tables
    return {
        f"{t.name}.{'+'.join(key.columns)}": key.table for t in tables for key in t.foreign_keys
    }


def write_sql(url):
    """With its keys declared."""
    sql = pytest.importorskip("sqlalchemy")
    metadata, tables = sql.MetaData(), frames()
    kinds = {"i": sql.Integer, "f": sql.Numeric(8, 2), "M": sql.DateTime, "O": sql.Text}
    for name, frame in tables.items():
        columns = [sql.Column(column, kinds[frame[column].dtype.kind]) for column in frame]
        table = sql.Table(
            name, metadata, *columns, sql.PrimaryKeyConstraint(*PRIMARY.get(name, ()))
        )
        for key, parent in KEYS.items():
            if key.startswith(f"{name}."):
                references = [f"{parent}.{column}" for column in PRIMARY[parent]]
                table.append_constraint(
                    sql.ForeignKeyConstraint(key.split(".")[1].split("+"), references)
                )
    with sql.create_engine(url, poolclass=sql.NullPool).begin() as connection:
        metadata.create_all(connection)
        for table in metadata.sorted_tables:
            connection.execute(table.insert(), tables[table.name].to_dict("records"))


def assert_same_graph(first, second):
    assert sorted(first.ids) == sorted(second.ids)
    rows = second.index.align(first.ids)
    assert (first.adjacency != second.adjacency[rows][:, rows]).nnz == 0
    assert first.schema.tables == second.schema.tables
    for name, frame in first.features_by_type.items():
        assert first.schema.node_features(name) == second.schema.node_features(name)
        own = second.subgraph(rows).features_by_type[name]
        np.testing.assert_allclose(*(each.select_dtypes(float) for each in (frame, own)))
