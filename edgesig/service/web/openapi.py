"""Describe the API in OpenAPI 3.1. Running this module prints docs/openapi.json."""

import inspect
import json
from typing import Any

import msgspec
from aiohttp import web

from edgesig.service.web.access import Problem
from edgesig.service.web.routes import ROUTES, Route
from edgesig.service.web.settings import WebSettings
from edgesig.service.web.tokens import Role

PROBLEMS = (
    "400: bad input. 401: no valid token. 403: another role's token, or a foreign Host or Origin. "
    "404: not found. 413: the body is too large. 503: the store failed."
)
NOT_JSON: dict[type, dict[str, Any]] = {
    web.StreamResponse: {"101": {"description": "A WebSocket."}},
    web.Response: {"200": {"description": "Text.", "content": {"text/plain": {}}}},
}


def document() -> dict[str, Any]:
    bodies = [route.takes for route in ROUTES if route.takes]
    answers = [route.gives for route in ROUTES if route.gives not in NOT_JSON]
    _, schemas = msgspec.json.schema_components(
        [Problem, *bodies, *answers], ref_template="#/components/schemas/{name}"
    )
    return {
        "openapi": "3.1.0",
        "info": {"title": "edgesig", "version": "1"},
        "servers": [{"url": WebSettings().url}],
        "paths": {r.path: {r.method.lower(): _operation(r, schemas)} for r in ROUTES},
        "components": {
            "securitySchemes": {role: {"type": "http", "scheme": "bearer"} for role in Role},
            "responses": {"Problem": {"description": PROBLEMS, **_json(Problem)}},
            "schemas": schemas,
        },
    }


def _operation(route: Route, schemas: dict[str, Any]) -> dict[str, Any]:
    success = NOT_JSON.get(route.gives) or {"200": {"description": "Done.", **_json(route.gives)}}
    operation: dict[str, Any] = {
        "operationId": route.work.__name__,
        "summary": inspect.getdoc(route.work),
        "tags": [route.role],
        "security": [{route.role: []}],
        "responses": {**success, "default": {"$ref": "#/components/responses/Problem"}},
    }
    if route.takes and route.method == "GET":
        query = schemas[route.takes.__name__]
        operation["parameters"] = [
            {"name": name, "in": "query", "required": name in query["required"], "schema": schema}
            for name, schema in query["properties"].items()
        ]
    elif route.takes:
        operation["requestBody"] = {"required": True, **_json(route.takes)}
    return operation


def _json(kind: type) -> dict[str, Any]:
    schema = {"$ref": f"#/components/schemas/{kind.__name__}"}
    return {"content": {"application/json": {"schema": schema}}}


if __name__ == "__main__":
    print(json.dumps(document(), indent=2))
