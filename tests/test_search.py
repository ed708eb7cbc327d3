"""What a query finds."""

import random
import re

import pytest

from loom.demo.claude import ClaudeSession
from loom.demo.codex import CodexSession
from loom.history import results
from loom.history.history import History
from loom.paths import Paths
from tests.support.sessions import DAY, ago, every_agent, found


@pytest.fixture
def search(home):
    """Searches in this process, which is quick enough for hundreds of queries."""
    history = History(Paths(home.env))

    def search(query):
        history.refresh_briefly((), float("inf"))
        hits = results.find(history.search(), query, (), None, None).hits
        for hit in hits:
            results.snippet(history.search(), hit)
        return [hit.session.id for hit in hits]

    yield search
    history.close()


def said(home, *answers, title="Untitled", age=0, kind=ClaudeSession):
    session = kind(home.path, "/srv/x", clock=ago(age)).prompt(title)
    for answer in answers:
        session.answer(answer).prompt("Continue")
    return session.id


@every_agent
def test_a_word_said_once_anywhere_is_found_and_tool_traffic_is_not(home, search, kind):
    session = kind(home.path, home.path)
    needles = []
    for turn in range(40):
        needles += (words := [f"{who}{turn}x" for who in ("asked", "remarked", "answered")])
        filler = "lorem ipsum " * 150
        session.prompt(f"{filler}{words[0]}").say(f"{words[1]} {filler}").call("toolcommand").result(
            "tooloutput"
        )
        session.answer(f"{filler}({words[2]}).")
        if turn % 13 == 0:
            assert search(words[2]) == [session.id]
    assert [needle for needle in needles if search(needle) != [session.id]] == []
    assert search(f"{needles[0]} {needles[-1]}") == [session.id]
    assert search("toolcommand") == search("tooloutput") == search("boilerplate") == []


@pytest.mark.parametrize(
    ("text", "queries", "misses"),
    [
        (
            "The Kubernetes ingress",
            ["k", "KUBE", "ingress kub", '"kubernetes ing', "“the kubernetes”"],
            ["netes", "ingress egress"],
        ),
        (
            "red fox, blue hen",
            ['"red fox"', '"fox blue"', 'hen "red fox"'],
            ['"fox red"', '"red hen"', '"red fo"', '"ed fox"'],
        ),
        ("call get_user_name()", ["user", "user_na", "get_user_name", "name"], ["name_user"]),
        ("call getUserName()", ["getuser", "username", "name", "GetUserName"], ["ame"]),
        ("an HTTPServer for URLs in SHA256", ["server", "https"], ["ls", "a256", "tpserver"]),
        ("self.getUserName.py getX", ["name.py", '"name py"', "x"], ["ame.py"]),
        ("getUserAuthenticationTokenRefreshHandler", ["UserAuthenticationTokenRefreshHandler"], []),
        ("программа" + "я" * 20_000, ["программа", "программа" + "я" * 20_000], []),
        ("программа1" + "я" * 20_000, [], ["пограмма"]),
        (
            "READMEを翻訳する。次はテスト",
            ["翻訳", "訳", "訳す", "る", "readmeを翻", "テスト", "readme"],
            ["訳翻", "翻す"],
        ),
        ("修复数据库连接 데이터베이스를 🚀", ["数据库", "库连", "베이스", "🚀"], ["数库"]),
        ("Café nai\u0308ve ПРИВЕТ—Ｆｕｌｌ", ["cafe", "CAFÉ", "naïve", "naive", "привет", "full"], ["é-x"]),
        ("see src/cart.py:42", ["cart.py", "src/cart", "py:42"], ["py.cart"]),
        (
            "authentication",
            ["autentication", "authentciation", "uathentication", "authenticaton", "autehnt"],
            ['"autentication"'],
        ),
    ],
    ids=lambda value: ascii(value[:20]) if isinstance(value, str) else "",
)
def test_words_match_as_people_type_them(home, search, text, queries, misses):
    id = said(home, text)
    assert {query: search(query) for query in queries + misses} == {
        query: [id] if query in queries else [] for query in queries + misses
    }


def test_a_phrase_does_not_reach_from_one_message_into_the_next(home, search):
    said(home, "ends in red")
    assert search('"red continue"') == []


def test_titles_rank_first_then_the_text_then_corrections(home, search):
    corrected = [said(home, "we receive it", age=age) for age in (1, 2, 3, 4)]
    in_text = said(home, "we recieve it", age=DAY)
    in_title = said(home, title="Recieve", age=2 * DAY)
    assert search("recieve") == [in_title, in_text, *corrected]
    assert search("receive") == corrected


def test_ids_paths_branches_and_every_filter_narrow_the_list(home):
    shop, blog = home.repo(), home.repo("blog")
    old = (
        ClaudeSession(home.path, shop, branch="feature/Coupons", clock=ago(9 * DAY))
        .prompt("Work")
        .edit("src/cart.py")
    )
    new = CodexSession(home.path, blog).start().prompt("Work").edit("feed.xml")
    expected = {
        old.id[:8]: [old],
        new.id: [new],
        "code/blog": [new],
        "coupons": [old],
        "agent:cod work": [new],
        "agent:claude agent:codex": [new, old],
        "dir:~/code/shop": [old],
        "branch:coup": [old],
        "file:cart.py": [old],
        "file:feed": [new],
        "since:1w": [new],
        "since:yesterday": [new],
        "since:2020-01-01": [new, old],
        "is:running": [new],
        "is:nonsense": [],
        "agent:": [new, old],
    }
    assert {query: found(home, query) for query in expected} == {
        query: [session.id for session in sessions] for query, sessions in expected.items()
    }
    assert found(home, "dir:blog", cwd=shop) == [new.id]


def test_the_scope_is_the_repository_with_its_subdirectories_and_worktrees(home):
    shop = home.repo()
    (shop / "api").mkdir()
    home.git(shop, "worktree", "add", home.path / "elsewhere")
    inside = {
        ClaudeSession(home.path, cwd).prompt("Go").id for cwd in (shop, shop / "api", home.path / "elsewhere")
    }
    plain = home.path / "code/shop2"
    plain.mkdir()
    outside = ClaudeSession(home.path, plain).prompt("Go").id
    for cwd in (shop, shop / "api", home.path / "elsewhere"):
        assert set(found(home, cwd=cwd)) == inside
    assert found(home, cwd=plain) == [outside]


def test_no_input_is_a_syntax_error(home, search):
    id = said(home, "near and or not")
    assert search("NEAR( AND OR NOT") == search("*") == search('"') == [id]
    chance = random.Random(5)
    pieces = [
        *"\"'*^:()[]{}-+%_\\\0 \t“é日\u0301\ud800ß²",
        "since:",
        "dir:",
        "file:",
        "agent:",
        "9" * 30,
        "near",
        "2027-99",
    ]
    for _ in range(400):
        assert search("".join(chance.choices(pieces, k=chance.randint(1, 8)))) in ([], [id])
    assert search(" ".join(f"w{n} agent:a{n} x_{n}" for n in range(1500))) == []


@pytest.mark.parametrize("seed", [1, 2])
def test_a_changing_history_answers_as_a_plain_reading_of_it_does(home, search, seed):
    chance = random.Random(seed)
    # None has four letters without a digit, so none is taken for a typo.
    vocabulary = [
        "ox",
        "oxy",
        "fox",
        "7",
        "77",
        "x7z",
        "мир",
        "ми",
        "λόγ",
        "éa",
        "q" * 300 + "1",
        "日本",
        "本語",
    ]
    gaps = [" ", "_", ", ", "\n", "\u00a0", "—", "/"]
    sessions = {}

    def text(length):
        return "".join(chance.choice(vocabulary) + chance.choice(gaps) for _ in range(length))

    def holds(message, phrase):
        first, *rest = phrase
        pattern = ("" if first in ("日本", "本語") else r"(?<![^\W_])") + r"[\W_]+".join([first, *rest])
        return re.search(pattern, message)

    for _ in range(25):
        id = chance.choice("abcde") * 8
        if id in sessions and chance.random() < 0.4:
            sessions.pop(id)[0].path.unlink()
        if id not in sessions:
            sessions[id] = ClaudeSession(home.path, "/srv/z", id=id), []
        session, messages = sessions[id]
        messages += (turn := [text(chance.randint(1, 4)), text(chance.randint(1, 30))])
        session.prompt(turn[0]).answer(turn[1]).name("Untitled")
        for _ in range(20):
            phrases = [
                chance.choices(vocabulary, k=chance.randint(1, 3)) for _ in range(chance.randint(1, 2))
            ]
            query = " ".join("-".join(phrase) for phrase in phrases).upper()
            expected = {
                id
                for id, (_, messages) in sessions.items()
                if all(any(holds(message, phrase) for message in messages) for phrase in phrases)
            }
            assert set(search(query)) == expected, query


def test_two_agents_may_have_the_same_id(home):
    id = CodexSession(home.path, home.path).prompt("Otters").id
    ClaudeSession(home.path, home.path, id=id).prompt("Badgers")
    assert {item["agent"] for item in home.json("sessions")} == {"claude", "codex"}
    assert [item["agent"] for item in home.json("sessions", "otters")] == ["codex"]


@pytest.mark.parametrize("phrases", [1, 30])
def test_phrases_checked_in_slices_while_they_are_typed_find_the_same(home, search, phrases):
    query = " ".join(f"red_fox{number:02}" for number in range(phrases))
    wanted = said(home, query, age=DAY)
    for number in range(phrases):
        said(home, query.replace(f"red_fox{number:02}", f"fox{number:02}_red", 1))
    assert search(query) == [wanted]

    history = History(Paths(home.env))
    for typed in (query[:5], query[:-1], query):
        slices = (results.find(history.search(), typed, (), None, None, seconds=0) for _ in range(100))
        hits = next(each.hits for each in slices if not each.cut_short)
        assert [hit.session.id for hit in hits] == search(typed)
    history.close()
