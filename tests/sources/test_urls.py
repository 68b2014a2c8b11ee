import pytest

from mining.errors import UsageError
from mining.sources.settings import SourceSettings
from mining.sources.targets import sources_for
from tests.sources.pulling import TOKEN, Notices

GITHUB = "https://api.github.com"


@pytest.fixture(autouse=True)
def no_gitlab_token(monkeypatch):
    monkeypatch.delenv("GITLAB_TOKEN", raising=False)


@pytest.mark.parametrize(
    ("target", "expected"),
    [
        ("https://github.com/pytorch/pytorch", f"github_issues {GITHUB} pytorch/pytorch"),
        ("github.com/cupy/cupy.git/", f"github_issues {GITHUB} cupy/cupy"),
        ("git@github.com:a/b.js.git", f"github_issues {GITHUB} a/b.js"),
        ("https://www.github.com/a/job/issues/12#issuecomment-3", f"github_issues {GITHUB} a/job"),
        ("https://github.com/a/b/actions/runs/1/job/2", f"github_actions {GITHUB} a/b"),
        ("https://github.example.org/a/b", "github_issues https://github.example.org/api/v3 a/b"),
        ("https://gitlab.com/a/b/c/-/pipelines?page=2", "gitlab_ci https://gitlab.com a/b/c"),
        ("https://gitlab.archlinux.org/groups/a/b/-/issues", "gitlab_issues https://gitlab.archlinux.org a/b"),
        ("https://code.example.org/a/b/-/issues/4", "gitlab_issues https://code.example.org a/b"),
        ("https://buildkite.com/vllm/ci/builds/1#x", "buildkite https://api.buildkite.com vllm/ci"),
        ("http://h:8080/ci/view/all/job/a/job/b%252Fc/7/console", "jenkins http://h:8080/ci a/b%2Fc"),
        ("https://h/blue/organizations/jenkins/a%2Fb/detail/PR-1/2/pipeline", "jenkins https://h a/b/PR-1"),
        ("https://h/blue/organizations/jenkins/nightly/detail/nightly/2/", "jenkins https://h nightly"),
        (
            "https://lists.apache.org/list.html?dev@tvm.apache.org:2018-10",
            "apache_mail https://lists.apache.org dev@tvm.apache.org",
        ),
        ("https://issues.apache.org/jira/browse/MXNET-1", "jira https://issues.apache.org/jira MXNET"),
        ("https://x.atlassian.net/jira/software/c/projects/GPU/issues", "jira https://x.atlassian.net GPU"),
        ("https://h/bugzilla/buglist.cgi?product=Mesa+3D&status=NEW", "bugzilla https://h/bugzilla Mesa 3D"),
        ("https://bugs.archlinux.org/task/77578", "flyspray https://bugs.archlinux.org None"),
        ("https://h/bugs/index.php?project=5", "flyspray https://h/bugs 5"),
        ("https://discuss.pytorch.org/", "discourse https://discuss.pytorch.org None"),
        ("https://forums.example.org/c/cuda/setup/8/l/latest", "discourse https://forums.example.org cuda/setup/8"),
        ("https://h/t/a-title/123/4", "discourse https://h None"),
    ],
)
def test_an_address_stands_for_its_project(target, expected):
    (source,) = sources_for([target], [], Notices())
    assert f"{source.type} {source.base_url} {source.project}" == expected


@pytest.mark.parametrize(
    ("target", "message"),
    [
        ("https://example.org/build.log?sig=secret", "failmine init"),
        ("https://github.com/pytorch", "not the address of a project"),
        ("https://me:secret@github.com/a/b", "no password"),
        ("https://h/show_bug.cgi?id=1", "product=NAME"),
        ("s3://bucket/logs", "copy the files"),
        ("https://[broken", "not valid"),
    ],
)
def test_other_addresses_are_refused_without_their_secrets(target, message):
    with pytest.raises(UsageError, match=message) as raised:
        sources_for([target], [], Notices())
    assert "secret" not in str(raised.value)


@pytest.mark.parametrize("variable", ["GITHUB_TOKEN", "GH_TOKEN"])
def test_a_repositorys_jobs_are_pulled_where_there_is_a_token(monkeypatch, variable):
    notices = Notices()
    assert len(sources_for(["https://github.com/a/b"], [], notices)) == 1
    assert "set GITHUB_TOKEN" in notices.said[0]
    monkeypatch.setenv(variable, TOKEN)
    sources = sources_for(["https://github.com/a/b"], [], notices)
    assert [(source.type, source.token_variable) for source in sources] == [
        ("github_issues", variable),
        ("github_actions", variable),
    ]
    assert sources_for(["https://github.example.org/a/b"], [], notices)[0].token_variable is None


def test_a_configured_source_is_used_or_lends_its_token():
    configured = SourceSettings(
        name="ci", type="gitlab_ci", url="https://gitlab.example.org/", project="A/b", token_env="OURS"
    )
    issues, ci = sources_for(["https://gitlab.example.org/a/b"], [configured], Notices())
    assert (issues.token_env, ci) == ("OURS", configured)
    assert sources_for(["https://gitlab.example.com/a/b"], [configured], Notices())[0].token_variable is None
