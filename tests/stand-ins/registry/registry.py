#!/usr/bin/env python3
"""registry.py [HABIT[=VALUE]...]: a registry on loopback with the habits that the lab's real one lacks.

It writes its port to the file "port" and each request, as a line of JSON, to "requests". A second port
plays the storage that large registries redirect to. The repository team/app has the tag 1.0, for two
platforms, and the tags in the file "tags" if there is one. The login is me:hunter2.
"""

import base64
import hashlib
import json
import ssl
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

HABITS = dict(word.partition("=")[::2] for word in sys.argv[1:])
LOGIN = "Basic " + base64.b64encode(b"me:hunter2").decode()
OCI = "application/vnd.oci.image."
blobs, tokens, answered = {}, {}, []


def digest(body):
    return "sha256:" + hashlib.sha256(body).hexdigest()


def store(kind, document):
    body = json.dumps(document).encode()
    blobs[digest(body)] = body
    return {"mediaType": OCI + kind + ".v1+json", "digest": digest(body), "size": len(body)}


def image(architecture, config):
    platform = {"os": "linux", "architecture": architecture}
    manifest = {"schemaVersion": 2, "config": store("config", platform | {"config": config}), "layers": []}
    return store("manifest", manifest) | {"platform": platform}


IMAGES = [
    image("amd64", {"Entrypoint": ["/app", "two words"], "Cmd": ["-v"], "User": "7", "WorkingDir": "/w"}),
    image("arm64", {"Entrypoint": None, "Cmd": ["/arm"]}),
]
tags = {"1.0": store("index", {"schemaVersion": 2, "manifests": IMAGES})["digest"]}
Path("digest").write_text(tags["1.0"])
if Path("tags").exists():
    tags |= dict.fromkeys(Path("tags").read_text().split(), IMAGES[0]["digest"])


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def reply(self, status, body=b"", **fields):
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in (fields | {"content_length": len(body)}).items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def serve(self):
        url = urlsplit(self.path)
        self.query = {name: values[0] for name, values in parse_qs(url.query).items()}
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.login = self.headers.get("Authorization")
        at = "storage" if self.server is storage else "registry"
        with open("requests", "a") as log:
            entry = {"at": at, "method": self.command, "path": url.path, "authorization": self.login}
            print(json.dumps(entry | self.query), file=log)
        if url.path == "/token":
            self.token()
        elif at == "storage" and "storage-asks" in HABITS:
            self.challenge(address(storage))
        elif at == "storage" or not self.objects(url.path):
            self.repository(url.path.removeprefix("/v2/team/app/"))

    do_GET = do_HEAD = do_POST = do_PUT = serve

    def challenge(self, origin):
        realm = origin.replace("127.0.0.1", HABITS.get("realm-host", "127.0.0.1")) + "/token"
        field = f'Bearer realm="{realm}",service="a, b",scope="repository:team/app:pull"'
        self.reply(401, www_authenticate=field)

    def token(self):
        form = {name: values[0] for name, values in parse_qs(self.body.decode()).items()}
        known = self.login == LOGIN or form.get("refresh_token") == "re&fresh"
        if HABITS["token"] != "anonymous" and not known:
            return self.reply(401, {"errors": [{"message": "who are you?"}]})
        token = f"token{len(tokens)}"
        tokens["Bearer " + token] = {"scope": (self.query | form)["scope"], "uses": 0}
        self.reply(200, {"access_token" if form else "token": token})

    def authorized(self):
        grant = tokens.get(self.login)
        if not grant or (self.command in ("POST", "PUT") and "push" not in grant["scope"]):
            return False
        grant["uses"] += 1
        return "expiring" not in HABITS or grant["uses"] == 1

    def objects(self, path):
        """Answers with whatever stands between a client and the repository, if anything does."""
        if path == "/v2/":
            self.reply(200)
        elif "silent" in HABITS:
            threading.Event().wait()
        elif "status" in HABITS and len(answered) < int(HABITS.get("times", 1000)):
            answered.append(path)
            self.reply(int(HABITS["status"]), b"<html>", retry_after=HABITS.get("retry-after", 0))
        elif "token" in HABITS and not self.authorized():
            self.challenge(address(registry))
        elif "redirect" in HABITS and self.command in ("GET", "HEAD"):
            self.reply(307, location=HABITS["redirect"] or address(storage) + self.path)
        else:
            return False
        return True

    def repository(self, path):
        kind, _, name = path.partition("/")
        if path == "tags/list":
            self.list_tags()
        elif self.command == "POST":
            self.reply(202, location="here?state=1")
        elif self.command == "PUT" and kind == "manifests":
            blobs[tags.setdefault(name, digest(self.body))] = self.body
            self.reply(201)
        elif self.command == "PUT":
            blobs[digest(self.body)] = self.body
            self.reply(201 if self.query == {"state": "1", "digest": digest(self.body)} else 400)
        elif body := blobs.get(tags.get(name, name)):
            stated = {} if "no-digest" in HABITS else {"docker_content_digest": digest(body)}
            self.reply(200, body + b" " * ("damaged" in HABITS), **stated)
        else:
            self.reply(404)

    def list_tags(self):
        last = "" if "circle" in HABITS else self.query.get("last", "")
        left = sorted(tag for tag in tags if tag > last)
        page = left[: int(HABITS.get("page", self.query["n"]))]
        more = "page" in HABITS and page != left
        link = {"link": f'</v2/team/app/tags/list?n=9&last={page[-1]}>; rel="next"'} if more else {}
        self.reply(200, {"name": "team/app", "tags": page or None}, **link)


def address(server):
    secure = "tls" in HABITS and server is registry
    return f"{'https' if secure else 'http'}://127.0.0.1:{server.server_port}"


registry, storage = (ThreadingHTTPServer(("127.0.0.1", 0), Handler) for _ in range(2))
if "tls" in HABITS:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain("tls.crt", "tls.key")
    registry.socket = context.wrap_socket(registry.socket, server_side=True)
threading.Thread(target=storage.serve_forever, daemon=True).start()
Path("port").write_text(str(registry.server_port))
registry.serve_forever()
