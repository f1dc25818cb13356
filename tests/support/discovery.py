"""Checks an exchange with one of Google's APIs against that API's discovery document."""

import functools
import json
import re

from tests.support.peers import PEERS

DOCUMENTS = PEERS / "discovery" / "googleapiclient" / "discovery_cache" / "documents"
APIS = {f"{name}.googleapis.com": name for name in ("certificatemanager", "cloudresourcemanager", "compute", "dns")}
_TYPES = {"string": str, "boolean": bool, "integer": int, "number": (int, float), "array": list, "object": dict}


class Api:
    def __init__(self, name):
        self._document = json.loads((DOCUMENTS / f"{name}.v1.json").read_text())
        self._methods = [(self._pattern(method), method) for method in _methods(self._document)]

    def method(self, request):
        """The method that a request calls, or None. A fixed word in a path comes before a parameter."""
        found = (each for pattern, each in self._methods if pattern.fullmatch(f"{request.method} {request.path}"))
        return min(found, key=lambda each: _path(each).count("{"), default=None)

    def faults_of_request(self, request):
        if not (method := self.method(request)):
            yield f"no method is {request.method} {request.path}"
            return
        in_query = {name: rule for name, rule in method.get("parameters", {}).items() if rule["location"] == "query"}
        for name in request.query.keys() - in_query.keys() - self._document["parameters"].keys():
            yield f"{method['id']} has no parameter {name}"
        for name in in_query.keys() - request.query.keys():
            if in_query[name].get("required"):
                yield f"{method['id']} needs the parameter {name}"
        if request.body and "request" not in method:
            yield f"{method['id']} takes no body"
        elif request.body:
            yield from self._faults(request.json(), method["request"], method["id"])
        for field in filter(None, request.query.get("updateMask", "").split(",")):
            if field not in self._document["schemas"][method["request"]["$ref"]]["properties"]:
                yield f"{method['id']} can't update {field}"

    def faults_of_response(self, request, response):
        method = self.method(request)
        if method and response.status == 200:
            yield from self._faults(json.loads(response.body), method["response"], f"the answer to {method['id']}")

    def _faults(self, value, schema, place):
        schema = self._document["schemas"][schema["$ref"]] if "$ref" in schema else schema
        if schema["type"] == "any":
            return
        if not isinstance(value, _TYPES[schema["type"]]):
            yield f"{place} is no {schema['type']}"
        elif value not in schema.get("enum", [value]):
            yield f"{place} can't be {value}"
        elif isinstance(value, list):
            for item in value:
                yield from self._faults(item, schema["items"], f"{place}[]")
        elif isinstance(value, dict):
            for key, item in value.items():
                rule = schema.get("properties", {}).get(key) or schema.get("additionalProperties")
                yield from self._faults(item, rule, f"{place}.{key}") if rule else [f"{place} has no field {key}"]

    def _pattern(self, method):
        parts = re.split(r"\{[^}]*\}", f"{method['httpMethod']} /{self._document['servicePath']}{_path(method)}")
        return re.compile("[^/:]+".join(map(re.escape, parts)))


@functools.cache
def api_at(host):
    return Api(APIS[host])


def _path(method):
    return method.get("flatPath", method["path"])


def _methods(resource):
    yield from resource.get("methods", {}).values()
    for child in resource.get("resources", {}).values():
        yield from _methods(child)
