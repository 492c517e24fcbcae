"""Embed new nodes over HTTP. docs/guides/production.md shows how to start this."""

from fastapi import FastAPI, HTTPException
from pydantic import BaseModel

import selfgraph as sg

model = sg.load("shop.model")
graph = sg.read_graph("examples/edges.csv", "examples/nodes.csv", schema=model.schema_)
online = model.online(graph)
app = FastAPI()


class Node(BaseModel):
    neighbors: list[str | int] = []
    features: dict | None = None


@app.post("/embed")
def embed(node: Node):
    try:
        vector = online.embed(node.neighbors, node.features)
    except sg.InputError as error:
        raise HTTPException(422, str(error)) from None
    return {"space": online.space, "vector": vector.tolist()}
