"""A small Hub on the loopback interface, which the real clients drive. Its state is open to the tests."""

import base64
import hashlib
import json
import re
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

import yaml

USER, TOKEN = "tester", "hf_madeUpForTheTests"
LICENSES = {None, "apache-2.0", "cc-by-4.0", "cc0-1.0", "other"}
_LARGE = (".safetensors", ".bin", ".parquet", ".spm")
_REPO = r"(?P<name>[^/]+/[^/]+)"
_API = rf"/api/(?P<kind>model|dataset)s/{_REPO}"
_SITE = rf"/(?:(?P<kind>dataset)s/)?{_REPO}"
_ROUTES = []


class Refusal(Exception):
    def __init__(self, status, code=None, message="refused"):
        self.reply = status, {"error": message}, {"X-Error-Message": message} | ({"X-Error-Code": code} if code else {})


def route(methods, pattern):
    return lambda function: _ROUTES.append((methods, re.compile(pattern), function)) or function


def metadata_of(card):
    block = re.match(r"---\n(.*?)\n---\n", card, re.DOTALL)
    return yaml.safe_load(block[1]) if block else {}


def _oid(path, content):
    if path.endswith(_LARGE):
        return hashlib.sha256(content).hexdigest()
    return hashlib.sha1(b"blob %d\0%s" % (len(content), content)).hexdigest()


@dataclass
class Repo:
    private: bool = False
    gated: bool = False
    commits: dict = field(default_factory=dict)
    branches: dict = field(default_factory=dict)
    tags: dict = field(default_factory=dict)

    def commit(self, files, branch="main"):
        sha = hashlib.sha1(f"{id(self)} {len(self.commits)}".encode()).hexdigest()
        self.commits[sha], self.branches[branch] = files, sha
        return sha

    def sha(self, revision="main"):
        if (sha := (self.tags | self.branches).get(revision, revision)) not in self.commits:
            raise Refusal(404, "RevisionNotFound")
        return sha

    def files(self, revision="main"):
        return self.commits[self.sha(revision)]


class StandIn:
    def __init__(self):
        self.repos, self.large, self.requests, self.faults = {}, {}, [], []
        self.account = {"name": USER, "orgs": [], "auth": {"accessToken": {"role": "write"}}}
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.hub = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()

    def stop(self):
        self._server.shutdown()
        self._server.server_close()

    def add(self, kind, name, files, **options):
        repo = self.repos[kind, name] = Repo(**options)
        repo.commit({".gitattributes": b"*.bin filter=lfs\n"} | files)
        return repo

    def fail(self, pattern, status, times=1000):
        """Answer with `status` to requests whose method and path match."""
        self.faults += [(pattern, status)] * times

    def answer(self, request):
        path = urlsplit(request.path).path
        self.requests.append(line := f"{request.command} {path}")
        if fault := next((fault for fault in self.faults if re.search(fault[0], line)), None):
            self.faults.remove(fault)
            raise Refusal(fault[1])
        token = request.headers.get("Authorization")
        if token == "Bearer hf_expired":
            raise Refusal(401, "RepoNotFound", "The token is expired")  # as the client reads it, over HTTPS
        if token not in (None, f"Bearer {TOKEN}"):
            raise Refusal(401, message="Invalid credentials in Authorization header")
        for methods, pattern, function in _ROUTES:
            if request.command in methods and (match := pattern.fullmatch(path)):
                parts = {key: unquote(value) for key, value in match.groupdict().items() if value}
                if "name" in parts:
                    writes = request.command not in ("GET", "HEAD") and "paths-info" not in path
                    parts["repo"] = self._repo(parts.pop("kind", "model"), parts.pop("name"), token, writes, request)
                return function(self, request, **parts)
        raise Refusal(404)

    def _repo(self, kind, name, token, writes, request):
        repo = self.repos.get((kind, name))
        if not repo or (repo.private and not token):
            raise Refusal(404 if token else 401, "RepoNotFound")
        if writes or request.path.endswith("/auth-check/write"):
            self._require_write(name.partition("/")[0], token)
        request.repo_name = name
        return repo

    def _require_write(self, owner, token):
        owners = [USER, *(org["name"] for org in self.account["orgs"] if org["roleInOrg"] != "read")]
        if not token or owner not in owners or self.account["auth"]["accessToken"]["role"] == "read":
            raise Refusal(403, message="You don't have the rights")

    @route("GET", "/api/whoami-v2")
    def _whoami(self, request):
        return self.account

    @route("POST", "/api/validate-yaml")
    def _validate(self, request):
        if metadata_of(request.json()["content"]).get("license") not in LICENSES:
            return 400, {"errors": [{"message": '"license" must be one of the known licenses'}]}, {}
        return {}

    @route("POST", "/api/repos/create")
    def _create(self, request):
        asked = request.json()
        self._require_write(asked["organization"], request.headers.get("Authorization"))
        kind, name = asked.get("type", "model"), f"{asked['organization']}/{asked['name']}"
        reply = {"url": f"{self.url}/{'datasets/' * (kind == 'dataset')}{name}"}
        if (kind, name) in self.repos:
            return 409, reply, {}
        self.add(kind, name, {}, private=asked.get("visibility") == "private")
        return reply

    @route("PUT", rf"{_API}/settings")
    def _settings(self, request, repo):
        repo.private = request.json()["visibility"] == "private"
        return {}

    @route("GET", rf"{_API}/auth-check/write")
    def _auth_check(self, request, repo):
        return {}

    @route("GET", rf"{_API}(/revision/(?P<revision>[^/]+))?")
    def _info(self, request, repo, revision="main"):
        files = repo.files(revision)
        card = metadata_of(files.get("README.md", b"").decode())
        state = {"id": request.repo_name, "sha": repo.sha(revision), "private": repo.private, "cardData": card}
        return state | {"tags": card.get("tags", []), "siblings": [{"rfilename": path} for path in files]}

    @route("GET", rf"{_API}/tree/(?P<revision>[^/]+)(/(?P<folder>.+))?")
    def _tree(self, request, repo, revision, folder=""):
        recursive = parse_qs(urlsplit(request.path).query).get("recursive", [""])[0].lower() == "true"
        inside = [
            entry
            for entry in _entries(repo.files(revision))
            if f"/{entry['path']}".startswith(f"/{folder}/".replace("//", "/"))
        ]
        if not inside:
            raise Refusal(404, "EntryNotFound")
        return [entry for entry in inside if recursive or entry["path"].rpartition("/")[0] == folder]

    @route("POST", rf"{_API}/paths-info/(?P<revision>[^/]+)")
    def _paths_info(self, request, repo, revision):
        paths = parse_qs(request.body.decode()).get("paths", [])
        return [entry for entry in _entries(repo.files(revision)) if entry["path"] in paths]

    @route("GET HEAD", rf"{_SITE}/resolve/(?P<revision>[^/]+)/(?P<path>.+)")
    def _resolve(self, request, repo, revision, path):
        if repo.gated:
            raise Refusal(403, "GatedRepo")
        if (content := repo.files(revision).get(path)) is None:
            raise Refusal(404, "EntryNotFound")
        headers = {"ETag": f'"{_oid(path, content)}"', "X-Repo-Commit": repo.sha(revision)}
        if span := re.fullmatch(r"bytes=(\d+)-(\d*)", request.headers.get("Range", "")):
            return 206, content[int(span[1]) : int(span[2] or len(content)) + 1], headers
        return 200, content, headers

    @route("POST", rf"{_API}/preupload/(?P<revision>[^/]+)")
    def _preupload(self, request, repo, revision):
        present = repo.files(revision)
        files = [
            {"path": path, "uploadMode": "lfs" if path.endswith(_LARGE) else "regular", "shouldIgnore": False}
            | ({"oid": _oid(path, present[path])} if path in present else {})
            for path in (file["path"] for file in request.json()["files"])
        ]
        return {"files": files}

    @route("POST", rf"{_SITE}\.git/info/lfs/objects/batch")
    def _batch(self, request, repo):
        objects = request.json()["objects"]
        for wanted in objects:
            if wanted["oid"] not in self.large:
                wanted["actions"] = {"upload": {"href": f"{self.url}/large/{wanted['oid']}"}}
        return {"objects": objects}

    @route("PUT", r"/large/(?P<oid>\w+)")
    def _put(self, request, oid):
        self.large[hashlib.sha256(request.body).hexdigest()] = request.body
        return {}

    @route("POST", rf"{_API}/commit/(?P<branch>[^/]+)")
    def _commit(self, request, repo, branch):
        files = dict(repo.files(branch))
        for line in map(json.loads, request.body.splitlines()[1:]):
            change = line["value"]
            if line["key"] == "deletedFile":
                del files[change["path"]]
            else:
                files[change["path"]] = (
                    self.large[change["oid"]] if "oid" in change else base64.b64decode(change["content"])
                )
        sha = repo.commit(files, branch)
        prefix = "datasets/" * request.path.startswith("/api/datasets")
        return {"commitOid": sha, "commitUrl": f"{self.url}/{prefix}{request.repo_name}/commit/{sha}"}

    @route("GET", rf"{_API}/refs")
    def _refs(self, request, repo):
        tags = [{"name": tag, "ref": f"refs/tags/{tag}", "targetCommit": sha} for tag, sha in repo.tags.items()]
        return {"branches": [], "converts": [], "tags": tags}

    @route("POST", rf"{_API}/branch/(?P<branch>[^/]+)")
    def _branch(self, request, repo, branch):
        return _add_ref(repo.branches, branch, repo.sha())

    @route("POST", rf"{_API}/tag/(?P<revision>[^/]+)")
    def _tag(self, request, repo, revision):
        return _add_ref(repo.tags, request.json()["tag"], repo.sha(revision))

    @route("DELETE", rf"{_API}/tag/(?P<tag>[^/]+)")
    def _untag(self, request, repo, tag):
        del repo.tags[tag]
        return {}


def _add_ref(refs, name, sha):
    if name in refs:
        raise Refusal(409)
    refs[name] = sha
    return {}


def _entries(files):
    folders = {path[: match.start()] for path in files for match in re.finditer("/", path)}
    return [{"type": "directory", "path": folder, "oid": "0" * 40} for folder in sorted(folders)] + [
        {"type": "file", "path": path, "size": len(content), "oid": _oid(path, content)}
        for path, content in files.items()
    ]


class _Handler(BaseHTTPRequestHandler):
    def _serve(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        try:
            reply = self.server.hub.answer(self)
        except Refusal as refusal:
            reply = refusal.reply
        status, content, headers = reply if isinstance(reply, tuple) else (200, reply, {})
        if not isinstance(content, bytes):
            content, headers = json.dumps(content).encode(), headers | {"Content-Type": "application/json"}
        self.send_response(status)
        for key, value in (headers | {"Content-Length": len(content)}).items():
            self.send_header(key, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(content)

    do_GET = do_HEAD = do_POST = do_PUT = do_DELETE = _serve

    def json(self):
        return json.loads(self.body)

    def log_message(self, *_):
        pass
