import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mining.assets import knowledge
from mining.diagnosis.diagnose import diagnose
from mining.records import Document
from mining.text.credentials import SECRETS as DATA
from mining.text.redaction import redact

# Built from parts, so that no scanner takes this file for a leak.
FILLER = "aB3dE5fG7hJ9kL1mN2pQ4rS6tU8vW0xYzA1b"
SECRETS = [
    ("remote: {}", "ghp_" + FILLER),
    ("using {} now", "github_pat_11" + FILLER + "_" + FILLER),
    ("token {}", "glpat-" + FILLER[:20]),
    ("login({})", "hf_" + FILLER[:34]),
    ("id {} end", "AKIA" + FILLER[:16].upper()),
    ("{}", "xoxb-" + "1234567890-" + FILLER),
    ("post https://hooks.slack.com/services/{}", "T0000/B0000/" + FILLER[:24]),
    ("key={}", "sk-proj-" + FILLER),
    ("jwt {}", "eyJ" + FILLER + ".eyJ" + FILLER + "." + FILLER),
    ("git clone https://ci:{}@git.example.com/kiln.git", "hunter2"),
    ("redis://:{}@cache:6379/0", "p@ss:word"),
    ("+ curl -s -u ci:{} https://example.com", "opensesame"),
    ("GET https://b.example.com/x?X-Amz-Expires=300&X-Amz-Signature={}&a=1", FILLER),
    ("https://a.example.com/log?sv=2024&sig={}", "q%2Bw%2Fe4r5t6y%3D"),
    ("> Authorization: Basic {}", "Y2k6aHVudGVyMg=="),
    ("{{'authorization': 'token {}'}}", FILLER),
    ("+ export AWS_SECRET_ACCESS_KEY={}", "wJ/" + FILLER),
    ("  WANDB_API_KEY: {}", FILLER),
    ('{{"password": "{}"}}', "correct-horse"),
    ("docker login --password {} registry", "s3cretvalue"),
    ("fatal: unable to access 'https://{}@git.example.com/kiln.git/'", FILLER[:20]),
    ("Command '['docker', 'login', '-u', 'ci', '-p', '{}', 'r.example.com']' died", "opensesame"),
    ("Command '['sshpass', '-p', '{}', 'ssh']' died", "open sesame"),
    ("sshpass -p{} ssh box", "opensesame"),
    ("Command '['wandb', 'login', '{}']' died", FILLER),
    ('{{"token": "{}", "n": 1}}', "opensesame"),
    ('{{"token":"{}"}}', FILLER),
    ('"{{\\"token\\": \\"{}\\"}}"', FILLER),
    ("token={} next", FILLER),
    ("token: {}", "3f2a9c1e-77b0-4d2e-9a51-0c6d8e4f1b23"),
    ('GPG_PASSPHRASE="{}"', "correct horse battery"),
    ("SIGNING_KEY={}", FILLER),
    ("PRIVATE-TOKEN: {}", FILLER),
    ("< Set-Cookie: {}", f"id={FILLER}; Path=/"),
    ("postgres://ci:{}@db/kiln", "/a1b2/c3"),
    ("login ci\n2026-03-03T10:00:00Z   password {}", "opensesame"),
    ("PASSWORD={}", "пароль-да"),
    ("key        = '{}'", FILLER[:20]),
    ("\x1b[1mkey\x1b[0m = b'{}'", f"{FILLER[:9]}/{FILLER[9:18]}+{FILLER[18:]}=="),
    ("Client(key='{}', retries=3)", "live_kiln_" + FILLER),
    ("wandb.login(anonymous='never', key='{}')", "9f3c1ab47de0425c8b61f7a0d2e94c35"),
    ("auth = '{}'", FILLER),
    ("bearer = '{}'", FILLER),
    ("Unseal Key 1: {}", FILLER),
    ("secret_id    {}", "3f2a9c1e-77b0-4d2e-9a51-0c6d8e4f1b23"),
    ("-Dsonar.login={} -q", FILLER),
    ("password: {}", "correct horse battery"),
    ("2026-03-03T10:00:00Z   - passphrase: {}  # rotate", "my horse is tall"),
    ("DB_PASSWORD={}", "correct horse battery staple"),
    ("ENV DB_PASSWORD {}", "correct horse"),
    ("RuntimeError: no login with password: {}", "correct horse battery"),
    ("Server=db;Password={};Encrypt=yes", "red horse 42!"),
    ("+ DB_PASSWORD={} make test", "opensesame"),
]
KNOWN = knowledge(DATA)
OTHER_LINES = "an ordinary line\n" * 40


def assert_only_the_secret_goes(before, secret, after):
    """In a short field, and in a log that is long enough to be read only around its triggers."""
    for above, below in (("", ""), (f"first\n{OTHER_LINES}", f"\n{OTHER_LINES}last é")):
        redacted = redact(above + before + secret + after + below)
        assert re.sub(r"\[REDACTED:[a-z-]+\]", "█", redacted) == f"{above}{before}█{after}{below}"
        assert redact(redacted) == redacted


@pytest.mark.parametrize(
    "entry", KNOWN["shapes"] + KNOWN["places"] + KNOWN["pairs"]["links"], ids=lambda entry: entry["example"][:40]
)
def test_each_pattern_s_example(entry):
    assert_only_the_secret_goes(*entry["example"].replace("…", FILLER + "c2D3").replace("»", "«").split("«"))


@pytest.mark.parametrize("entry", KNOWN["harmless"], ids=lambda entry: entry["example"])
def test_each_harmless_example(entry):
    assert redact(entry["example"]) == entry["example"]


@pytest.mark.parametrize(("line", "secret"), SECRETS)
def test_a_secret_goes_and_its_surroundings_stay(line, secret):
    before, after = line.format("\0").split("\0")
    assert_only_the_secret_goes(before, secret, after)


@pytest.mark.parametrize(
    "line",
    [
        "fatal: unable to access 'https://me@example.com:§@packages.example.com/simple/'",
        "RuntimeError: bad setting \x1b[36mDB_PASSWORD\x1b[0m=§ given",
        "ENV DB_PASSWORD §",
        "#5 [2/7] ARG NPM_TOKEN §",
        "+ aws configure set aws_secret_access_key § --profile ci",
        "+ npm config set //registry.example.com/:_authToken §",
        "Command '['aws', 'configure', 'set', 'aws_session_token', '§']' died",
        "+ printf '%s' \"§\" | helm registry login -u ci --password-stdin r.example.com",
        "::add-mask::§",
        "##vso[task.setvariable variable=k;issecret=true]§",
        "kubectl create secret generic db --from-literal=password=§ -n ci",
        "java -Djavax.net.ssl.keyStorePassword=§ -jar a.jar",
        "password: str = '§'",
        "Settings(api_key=SecretStr('§'), retries=3)",
        "│ hf_token = '§' │",
        "ParameterKey=DbPassword,ParameterValue=§",
        "2026-03-03T10:00:00Z - name: API_TOKEN\n2026-03-03T10:00:00Z   value: §",
        '<entry key="db.password">§</entry>',
        "<password><![CDATA[§]]></password>",
        "https://x-access-token:§@git.example.com/kiln.git",
        "Server=db;Uid=ci;Pwd=§;Encrypt=yes",
        "- value: §\n  name: API_TOKEN",
        '{\n  "value": "§",\n  "name": "HF_TOKEN"\n}',
        "- key: API_TOKEN\n  type: env_var\n  value: §",
        "ENV['API_KEY'] ||= '§'",
        "API_KEY\x1b_bk;t=1700000000001\x07=§",
        "echo § | base64 -d | docker login --password-stdin",
    ],
)
@pytest.mark.parametrize("secret", [FILLER[:16], "hunter2go"])
def test_other_places_of_a_secret(line, secret):
    before, after = line.split("§")
    assert_only_the_secret_goes(before, secret, after)


LAYOUTS = [
    "{name}{gap}={gap}{value}",
    "export {name}={quote}{value}{quote}",
    "{name}{gap}: {gap}{value}",
    "{name}{gap}={gap}{quote}{value}{quote}",
    "env[{quote}{name}{quote}]{gap}={gap}{quote}{value}{quote}",
    "{{{quote}{name}{quote}{gap}:{gap}{quote}{value}{quote}, {quote}n{quote}: 1}}",
    "{{{quote}name{quote}:{gap}{quote}{name}{quote},{gap}{quote}value{quote}:{gap}{quote}{value}{quote}}}",
    "<property name={quote}{name}{quote} {gap}value={quote}{value}{quote}/>",
    "setenv({quote}{name}{quote},{gap}{quote}{value}{quote})",
    "ENV {name} {gap}{value}",
]
WORD = st.text("abcXYZ019", min_size=1, max_size=4)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(
    layout=st.sampled_from(LAYOUTS),
    name=st.sampled_from(["password", "DB_PASSWORD", "HF_TOKEN", "apiKey", "client-secret", "auth.token", "SECRET_2"]),
    gap=st.sampled_from(["", " ", "    ", "\t"]),
    quote=st.sampled_from(['"', "'", '\\"', '\\\\\\"', "\\'", "&quot;", "&#39;", "&amp;quot;", "\\u0022"]),
    colours=st.sampled_from([("", ""), ("\x1b[1;36m", "\x1b[0m"), ("\\u001b[32m", "\\u001b[39m"), ("[33m", "[0m")]),
    start=st.lists(st.tuples(WORD, st.sampled_from("!#$%&*+-./:;?@^_~(")).map("".join), max_size=3).map("".join),
)
def test_a_value_goes_whatever_the_spacing_quoting_colours_and_escaping(layout, name, gap, quote, colours, start):
    line = layout.format(name=name.join(colours), gap=gap, quote=quote, value="§".join(colours))
    before, after = line.split("§")
    assert_only_the_secret_goes(before, start + FILLER[:16], after)


def test_a_secret_that_is_named_once_goes_wherever_it_stands():
    assert FILLER not in redact(f"using {FILLER}\n{OTHER_LINES}::add-mask::{FILLER}\n{OTHER_LINES}no user {FILLER}\n")


def test_a_secret_that_only_cleaning_lays_bare_is_in_no_part_of_a_failure():
    text = "RuntimeError: cannot log in with pass<b>word</b>=opensesame99 now\n"
    (failure,) = diagnose(Document(origin="", external_id="", kind="report", project="", text=redact(text))).failures
    assert "cannot log in" in failure.signature.title
    assert "opensesame" not in repr(failure)


@pytest.mark.parametrize("run", ["\\", "'", "_", " ", "&", "[1"])
@pytest.mark.parametrize("start", ["password", "password=", "password='a"])
def test_a_long_run_of_one_character_hides_no_later_secret(start, run):
    assert "opensesame" not in redact(f"{start}{run * 50_000}1\npassword=opensesame\n")


def test_a_long_value_goes_whole():
    assert redact(f"password='{FILLER * 50}' next") == "password='[REDACTED:credential]' next"


def test_what_an_earlier_release_left_of_a_value_goes():
    assert redact("password: [REDACTED:credential]&w0rd!xyz next") == "password: [REDACTED:credential] next"


@pytest.mark.parametrize("end", ["-----END RSA PRIVATE KEY-----\n", ""])
@pytest.mark.parametrize("stamp", ["", "2026-03-03T10:00:00.0000000Z "])
def test_a_private_key_goes_without_moving_lines(stamp, end):
    body = f"{stamp}{FILLER}{FILLER[:28]}\n" * 5
    text = f"{stamp}-----BEGIN RSA " + f"PRIVATE KEY-----\n{body}{stamp}{end}\nValueError: here\n"
    redacted = redact(text)
    assert FILLER not in redacted
    assert redacted.split("\n").index("ValueError: here") == text.split("\n").index("ValueError: here")


@pytest.mark.parametrize(
    "line",
    [
        "GITHUB_TOKEN: ***",
        "export HF_TOKEN=${HF_TOKEN}",
        "login(password=args.password, api_key=None)",
        "pad_token=0, tokens: 512, max_tokens=1048576, eos_token_id=151643",
        "--max-num-batched-tokens 131072 --tokenizer meta/llama-3-8b --password-stdin",
        "PWD=/home/ci/work1 OLDPWD=/home/ci/work2",
        "docker login -u ci r.example.com && mkdir -p build/out",
        "ssh -p 2222 ci@box; git clone ssh://git@example.com:22/kiln.git",
        "KeyError: 'model.layers.0.weight'; sort_key=lambda2_of",
        "http://ci.example.com:8080/job/kiln@2/console",
        "pytest tests/login -p no:warnings",
        "Invalid password: authentication failed",
        "hash_key=3f2a9c1e77b0",
        "pad_token=tokenizer.eos_token",
        "commit 9fceb02d0ae598e95dc970b74767f19372d61af8",
        "see http://localhost:8080/x@y and git@example.com:kiln/kiln.git",
        "task-0123456789abcdef0123456789abcdef0123 failed",
        "./ci.sh: line 4: DEPLOY_TOKEN: unbound variable",
        "ValueError: HF_TOKEN: environment variable is not set",
        "FAILED tests/test_a.py::test_tok[token=abc123-fp16] - assert 1 == 2",
        "cat: /run/secrets/db_password: No such file or directory",
        "KeyError: 'HF_TOKEN'",
        "missing = ['HF_TOKEN', 'WANDB_API_KEY', 'AWS_SECRET_ACCESS_KEY']",
        "Please set HF_TOKEN before running",
        "pad_token   = 0",
        "EOS_TOKEN=endoftext",
        "TOKEN=151643",
        "Unexpected token: 'identifier'",
        "CACHE_KEY=linux-x64-cuda12",
        "ERR_INVALID_TOKEN: Unexpected end",
        "USE_AUTH=disabled",
        "SSH_KEY=/home/ci/.ssh/id_ed25519",
        "HF_TOKEN = os.environ.get(name)",
        "test_reads_TOKEN: AssertionError",
        "    self.password = password",
        "def login(user: str, password: Optional[str] = None):",
        "connect(user=user, password=db_password, port=1)",
        "- name: HF_TOKEN\n  valueFrom:\n    secretKeyRef:\n      name: hub",
        'echo "$PASSWORD" | docker login -u ci --password-stdin',
        "password: ''",
        "docker run -v `pwd`:/kiln image",
        "HF_TOKEN: 'NoneType' object has no attribute 'strip'",
        "DEPLOY_KEY: can't open file",
        "https://discuss.example.com/t/rtx3090ti-and-a100-cudnnconvolution/1234",
        "Args(api_key='', dp_size=1, method='round_robin')",
        "first token: 0.04312801361083984s",
        "  server-password: GITHUB_TOKEN",
        '{"password": "", "user": "ci-runner"}',
        "key        = 'name'",
        "key = 'model.layers.0.self_attn.q_proj.weight'",
        "key = '9f3c1ab47de0425c8b61f7a0d2e94c35'",
        "  key: Linux-pip-9f3c1ab47de0425c8b61f7a0d2e94c35",
        f"cache key: {FILLER}",
        "key='Qwen/Qwen3-30B-A3B-Instruct-2507'",
        "key='Llama4ForCausalLMEagle3'",
        "key='_ZN2at6native13reduce_kernelILi512ELi1ENS0_8ReduceOpIfEE'",
        "password: permission denied",
        "Password: Sorry, try again.",
        "cannot get password: broken pipe",
        "./ci.sh: line 3: DB_PASSWORD: need db creds",
        "db_password: 2 unresolved calls",
        "password = first if first else second",
        "- name: MODE\n  value: release\n- name: DB_PASSWORD\n  valueFrom: hub",
        "15: 0x7f608771bcd0 - syntax::walk_pat::h73d09c5bbd81fc4aBNv",
        "#4 0x00007f0d3d15c3e5 in set_tls_key (slot=0x7f0d3fa578f0) at tls.cpp:4",
        'PyFunc[Tin=[DT_INT64], token="pyfunc_1"](arg0)',
        "GOOGLE_APPLICATION_CREDENTIALS: /keys/ci/account.json",
    ],
)
def test_look_alikes_stay(line):
    assert redact(line) == line


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.lists(st.one_of(st.text(), st.sampled_from([line.format(secret) for line, secret in SECRETS] + ["\n"]))))
def test_line_numbers_never_move(parts):
    text = "".join(parts)
    assert redact(text).count("\n") == text.count("\n")
