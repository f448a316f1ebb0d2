"""As much of the Hub's HTTP interface as pushing and loading use."""

import base64
import hashlib
import json
import re
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

ROLES = {"hf_writer": "write", "hf_reader": "read"}
COMMIT = "c" * 40


@dataclass
class Repository:
    private: bool
    files: dict = field(default_factory=dict)
    commits: int = 0


class Hub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.repositories = {}
        self.refuses_commits = False
        # The statuses of the next requests to create a repository or to commit; None lets one through.
        self.passing_faults = []
        # The path and the authorisation of each GET and HEAD.
        self.requests = []


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def reply(self, content, status=200, headers=None):
        body = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(body), "X-Repo-Commit": COMMIT, **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else body)

    def do_GET(self):
        path = unquote(urlsplit(self.path).path)
        self.server.requests.append((path, self.headers["Authorization"]))
        if path == "/api/whoami-v2":
            role = ROLES.get(self.headers["Authorization"].removeprefix("Bearer "))
            return self.reply(
                {"name": "ida", "orgs": [], "auth": {"accessToken": {"role": role}}}, 200 if role else 401
            )
        found = re.fullmatch(r"(?:/api/models)?/([^/]+/[^/]+)(?:/(\w+)/[^/]+/?(.*))?", path)
        if not found or found[1] not in self.server.repositories:
            return self.reply({}, 404, {"X-Error-Code": "RepoNotFound"})
        name, route, file = found.groups()
        files = self.server.repositories[name].files
        if route in (None, "revision"):
            return self.reply({"id": name, "sha": COMMIT, "siblings": [{"rfilename": file} for file in files]})
        if route == "tree" and not file:
            return self.reply([{"type": "file", "path": p, "size": len(data), "oid": "0"} for p, data in files.items()])
        if file in files:
            return self.reply(files[file], headers={"ETag": f'"{hashlib.sha1(files[file]).hexdigest()}"'})
        return self.reply({}, 404, {"X-Error-Code": "EntryNotFound"})

    do_HEAD = do_GET

    def do_POST(self):
        path, hub = urlsplit(self.path).path, self.server
        lines = [json.loads(line) for line in self.rfile.read(int(self.headers["Content-Length"])).splitlines()]
        if path == "/api/validate-yaml":
            return self.reply({})
        if path.endswith(("/create", "/commit/main")) and hub.passing_faults and (status := hub.passing_faults.pop(0)):
            return self.reply({"error": "busy"}, status)
        if path == "/api/repos/create":
            name = f"{lines[0]['organization'] or 'ida'}/{lines[0]['name']}"
            if not name.startswith("ida/"):
                return self.reply({"error": "no rights in this namespace"}, 403)
            status = 409 if name in hub.repositories else 200
            private = bool(lines[0].get("private")) or lines[0].get("visibility") == "private"
            hub.repositories.setdefault(name, Repository(private))
            return self.reply({"url": f"{hub.url}/{name}"}, status)
        name, route = re.fullmatch(r"/api/models/(.+)/(preupload|commit)/main", path).groups()
        if route == "preupload":
            modes = [
                {"path": file["path"], "uploadMode": "regular", "shouldIgnore": False} for file in lines[0]["files"]
            ]
            return self.reply({"files": modes})
        if hub.refuses_commits:
            return self.reply({"error": "storage is full"}, 400)
        repository = hub.repositories[name]
        repository.commits += 1
        for line in lines[1:]:
            if line["key"] == "deletedFile":
                del repository.files[line["value"]["path"]]
            else:
                repository.files[line["value"]["path"]] = base64.b64decode(line["value"]["content"])
        return self.reply({"commitUrl": f"{hub.url}/{name}/commit/{COMMIT}", "commitOid": COMMIT})
