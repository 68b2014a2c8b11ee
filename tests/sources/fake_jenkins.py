"""A Jenkins on loopback, with either plugin that lists a pipeline's stages."""

import base64
import re
from urllib.parse import unquote

from tests.sources.loopback import FakeService, Response, route
from tests.sources.pulling import TOKEN

PIPELINE = "org.jenkinsci.plugins.workflow.job.WorkflowRun"
MULTIBRANCH = "org.jenkinsci.plugins.workflow.multibranch.WorkflowMultiBranchProject"
LOGIN = "Basic " + base64.b64encode(f"reader:{TOKEN}".encode()).decode()


def only(tree, value):
    """As Jenkins does, gives the fields that `tree` asks for, and each object's class."""
    levels = [{}]
    for name, bracket in re.findall(r"(\w+)(\[)?|\]", re.sub(r"\{.*?\}", "", tree)):
        if not name:
            levels.pop()
            continue
        levels[-1][name] = inner = {}
        levels += [inner] if bracket else []

    def pruned(wanted, value):
        if isinstance(value, dict):
            return {key: pruned(wanted.get(key, {}), value[key]) for key in value if key in (*wanted, "_class")}
        return [pruned(wanted, item) for item in value] if isinstance(value, list) else value

    return pruned(levels[0], value)


class FakeJenkins(FakeService):
    """Items are keyed by their names. Its URLs name another host, as behind a proxy."""

    def __init__(self):
        super().__init__()
        self.items = {("gpu",): {"jobs": []}}
        self.builds, self.logs, self.reports = {}, {}, {}
        # "stages", "pipeline-overview" or "pipeline-console" for Pipeline Graph View, "blue" for Blue Ocean.
        self.stage_api = None
        self.stages, self.stage_logs, self.step_results = {}, {}, {}

    def add_item(self, *names, under="jobs", **fields):
        self.items[names] = fields
        self.items[names[:-1]].setdefault(under, []).append({"name": names[-1], "url": "http://inner.invalid/"})
        self.builds[names] = []
        return names

    def add_build(self, job, result, *, at=None, log="boom\n", **fields):
        number = self.builds[job][0]["number"] + 1 if self.builds[job] else 1
        build = {"number": number, "result": result, "building": result is None, "duration": 1500}
        self.builds[job].insert(0, build | {"timestamp": int((at or self.now).timestamp() * 1000)} | fields)
        self.logs[job, number] = log
        return self.builds[job][0]

    def add_stage(self, job, build, name, result, log="", *, inside=None, is_parallel=False, steps=()):
        """`log` and the results in `steps` are the stage's own, without those of the stages inside it."""
        stage = {"id": str(len(self.stage_logs) + 10), "name": name, "result": result, "children": []}
        siblings = inside["children"] if inside else self.stages.setdefault((job, build["number"]), [])
        siblings.append(stage | {"type": "PARALLEL" if is_parallel else "STAGE"})
        self.stage_logs[stage["id"]] = log
        self.step_results[stage["id"]] = steps
        return siblings[-1]

    @route(r"/ci(/job/.+)/(\d+)/(stages|pipeline-overview|pipeline-console)/(tree|log|steps)")
    def graph_view(self, request, path, number, name, page):
        def shown(stage):
            is_worded = name == "pipeline-console"
            times = {"startTimeMillis": "Started 3 min ago", "totalDurationMillis": "Took 2 sec"} if is_worded else {}
            own = {key: stage[key] for key in ("id", "name", "type")} | times
            return own | {"state": stage["result"].lower(), "children": list(map(shown, stage["children"]))}

        if name != self.stage_api:
            return Response(404)
        if page == "steps":
            steps = [{"state": result.lower()} for result in self.step_results[request.query["nodeId"]]]
            return {"status": "ok", "data": {"steps": steps}}
        if page == "log":
            return Response(200, self.stage_logs[request.query["nodeId"]])
        stages = self.stages.get((tuple(map(unquote, path.split("/")[2::2])), int(number)), [])
        return {"status": "ok", "data": {"complete": True, "stages": list(map(shown, stages))}}

    @route(r"/ci/blue/rest/organizations/jenkins(/.+)/runs/(\d+)/nodes/(?:(\d+)/(log|steps)/)?")
    def blue_ocean(self, request, path, number, node, page):
        def flat(stages, before):
            for stage in stages:
                own = {key: stage[key] for key in ("id", "result", "type")}
                yield own | {"displayName": stage["name"], "firstParent": before}
                yield from flat(stage["children"], stage["id"])
                before = before if stage["type"] == "PARALLEL" else stage["id"]

        if self.stage_api != "blue":
            return Response(404)
        if page == "steps":
            return [{"state": "FINISHED", "result": result} for result in self.step_results[node]]
        if node:
            # Without `start` it gives only the end.
            return Response(200, self.stage_logs[node][0 if request.query.get("start") == "0" else -5 :])
        return list(flat(self.stages.get((tuple(map(unquote, path.split("/")[2::2])), int(number)), []), None))

    def refusal(self, request):
        return None if request.headers["Authorization"] == LOGIN else Response(403, "<html>Authentication required")

    @route(r"/ci(/job/.+?)(?:/(\d+))?/(api/json|consoleText|testReport/api/json)")
    def anything(self, request, path, number, page):
        names = tuple(unquote(name) for name in re.findall(r"/(?:job/)?([^/]+)", path))
        if number is None:
            tree = request.query["tree"]
            return only(tree, self._item(names, tree)) if names in self.items else Response(404)
        build = next((build for build in self.builds[names] if build["number"] == int(number)), None)
        if build and page == "consoleText":
            return Response(200, self.logs.get((names, int(number)), "No such file: /var/jenkins/log"))
        found = build if page == "api/json" else self.reports.get((names, int(number)))
        return only(request.query["tree"], found) if found else Response(404)

    def _item(self, names, tree):
        if "jobs" in self.items[names]:
            return self.items[names]
        key, first, end = re.search(r"(allBuilds|builds)\[.*\]\{(\d+),(\d+)\}", tree).groups()
        builds = self.builds[names] if key == "allBuilds" else self.builds[names][:100]
        return self.items[names] | {key: builds[int(first) : int(end)]}
