"""The takeout server, driven as a client would drive it."""

import asyncio
import io
import json
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters

from mcp_server.takeout.server import build_server

ROOT = Path(__file__).parents[2]
FIXTURE = ROOT / "mcp_server/takeout/fixture"
SYNC = ("sync_takeout", {})
LIST = ("list_sessions", {})


def in_process(folder):
    return Client(build_server(folder))


def over_stdio(folder):
    env = {"TAKEOUT_DIR": str(folder)}
    return Client(StdioServerParameters(command=sys.executable, args=["-m", "mcp_server.takeout"], env=env, cwd=ROOT))


def call(folder, *calls, connect=in_process):
    """Each call's text, from one new server. An error's text starts with `ERROR`."""

    async def talk():
        async with connect(folder) as client:
            return [await client.call_tool(tool, args) for tool, args in calls]

    return ["ERROR " * result.is_error + result.content[0].text for result in asyncio.run(talk())]


def get(session_id, **args):
    return "get_session", {"session_id": session_id, **args}


def search(query, **args):
    return "search_sessions", {"query": query, **args}


def ids(text):
    return [line.split(" | ")[0] for line in text.splitlines() if " | " in line]


def files(folder):
    return {p.relative_to(folder).as_posix(): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def export(folder, name, content):
    path = folder / "exports" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def claude_chat(uuid, *texts, updated="2025-01-01T10:00:00Z"):
    messages = [{"sender": "human", "text": text} for text in texts]
    times = {"created_at": "2025-01-01T09:00:00Z", "updated_at": updated}
    return {"uuid": uuid, "name": "", "chat_messages": messages, **times}


def node(parent, role, parts, time=1, **extra):
    message = {"author": {"role": role}, "content": {"parts": parts}, "create_time": time, **extra}
    return {"parent": parent, "message": message}


def card(body, product="Gemini Apps"):
    return (
        f'<div class="outer-cell mdl-cell"><div class="header-cell"><p>{product}<br></p></div>'
        f'<div class="content-cell mdl-cell">{body}</div>'
        f'<div class="content-cell mdl-typography--caption"><b>Products:</b><br>{product}</div></div>'
    )


def test_only_the_import_is_marked_as_writing():
    async def listing():
        async with in_process(FIXTURE) as client:
            return (await client.list_tools()).tools

    assert {tool.name: tool.annotations.read_only_hint for tool in asyncio.run(listing())} == {
        "list_sessions": True,
        "search_sessions": True,
        "get_session": True,
        "sync_takeout": False,
    }


def test_lists_by_vendor_dates_and_limit():
    latest, february, respelt, none = call(
        FIXTURE,
        ("list_sessions", {"vendor": " Claude", "limit": 2}),
        ("list_sessions", {"since": "2025-02-03", "until": "2025-02-28"}),
        ("list_sessions", {"since": "2025/2/3", "until": "2025-02-28T00:00:00Z"}),
        ("list_sessions", {"since": "2030-01-01"}),
    )
    assert ids(latest) == ["scanner-setup-1", "kyoto-trip-2"]
    assert latest.endswith("(1 more not shown)")
    assert ids(february) == ids(respelt) == ["sourdough-1", "asyncio-1"]
    assert none == "No chats match those filters."


def test_search_ranks_and_previews_in_any_script():
    parents, trips, german, japanese, other_vendor, preview, chat = call(
        FIXTURE,
        search("the KYOTO chat with my parents"),
        search("trips"),
        search("hochstens"),
        search("ラーメン"),
        search("kyoto", vendor="GEMINI"),
        search("booking code"),
        get("Lisbon-Trip-1"),
    )
    assert ids(parents) == ["kyoto-trip-2", "kyoto-trip-1"]
    assert set(ids(trips)) == {"kyoto-trip-1", "kyoto-trip-2", "lisbon-trip-1", "savings-plan-1"}
    assert "Höchstens eine Seite" in german
    assert ids(japanese) == ["ramen-1"]
    assert other_vendor.startswith("No chats match")
    assert "booking code" in preview and "LX4418" not in preview and "LX4418" in chat


def test_errors_say_how_to_recover(tmp_path):
    remedies = [
        (get("kyoto-trip"), "Similar ids: kyoto-trip-"),
        (get("../../exports/claude-2025-07/conversations"), "search_sessions"),
        (get("asyncio-1", page=2), "ends at page 1"),
        (search(" "), "list_sessions"),
        (search("kyoto", vendor="copilot"), "chatgpt, claude, gemini"),
        (("list_sessions", {"since": "03/04/2025"}), "YYYY-MM-DD"),
        (("list_sessions", {"until": "2025-02-30"}), "YYYY-MM-DD"),
        (("list_sessions", {"since": "2025-03-01", "until": "2025-02-01"}), "Swap"),
        (SYNC, "no exports folder"),
    ]
    shutil.copytree(FIXTURE / "result", tmp_path / "result")
    for text, (_, remedy) in zip(call(tmp_path, *(c for c, _ in remedies)), remedies, strict=True):
        assert text.startswith("ERROR") and remedy in text


def test_the_fixture_lacks_one_chat_and_a_sync_adds_only_that(tmp_path):
    shutil.copytree(FIXTURE, tmp_path, dirs_exist_ok=True)
    first, found, second = call(tmp_path, SYNC, search("basil"), SYNC)
    assert first.startswith("1 added, 0 updated, 10 unchanged.")
    assert ids(found) == ["balcony-garden-1"]
    assert second == "0 added, 0 updated, 11 unchanged."
    after = files(tmp_path)
    del after["result/claude/balcony-garden-1.json"]
    assert after == files(FIXTURE)


def test_nested_zips_with_boms_give_the_same_result_as_plain_folders(tmp_path):
    members = {
        name: b"\xef\xbb\xbf" + content for name, content in files(FIXTURE / "exports").items() if "2025-07" not in name
    }
    members["__MACOSX/._conversations.json"] = b"\x00\x05\x16\x07"
    export(tmp_path, "Download.ZIP", zipped({"inner.zip": zipped(members)}))
    assert "problem" not in call(tmp_path, SYNC)[0]
    made, expected = files(tmp_path / "result"), files(FIXTURE / "result")
    assert {k: json.loads(v) for k, v in made.items()} == {k: json.loads(v) for k, v in expected.items()}


def test_chatgpt_keeps_the_visible_branch_of_split_files(tmp_path):
    photo = [{"content_type": "image_asset_pointer"}, {"text": "What is this?"}]
    mapping = {
        "root": {"parent": None, "message": None},
        "a": node("root", "user", ["profile"], metadata={"is_visually_hidden_from_conversation": True}),
        "b": node("a", "user", photo),
        "c": node("b", "assistant", ["search(bird)"], recipient="web"),
        "d": node("c", "tool", ["results"]),
        "first": node("d", "assistant", ["A heron.\ue200cite\ue202turn0\ue201"], time=2),
        "second": node("d", "assistant", ["A stork."], time=3),
    }
    chat = {"title": "Bird", "create_time": 1735725600.5, "mapping": mapping}
    export(tmp_path, "conversations-000.json", [{**chat, "id": "chosen", "current_node": "first"}])
    export(tmp_path, "conversations-001.json", [{**chat, "id": "unmarked", "current_node": None}])
    _, chosen, unmarked = call(tmp_path, SYNC, get("chosen"), get("unmarked"))
    assert chosen == "chosen | chatgpt | 2025-01-01 | Bird\nuser: [image]\nWhat is this?\nassistant: A heron."
    assert unmarked.endswith("assistant: A stork.")


@pytest.mark.parametrize("connect", [in_process, pytest.param(over_stdio, marks=pytest.mark.slow)])
def test_claude_keeps_text_and_attachments_and_pages_a_long_chat(tmp_path, connect):
    chat = claude_chat("blocks", "Read this \ud83d")
    chat["chat_messages"][0]["attachments"] = [{"file_name": "a.txt", "extracted_content": "minutes"}]
    blocks = [{"type": "thinking", "thinking": "hmm"}, {"type": "text", "text": "Done."}]
    chat["chat_messages"].append({"sender": "assistant", "text": "hmm Done.", "content": blocks})
    export(tmp_path, "conversations.json", [chat, claude_chat("empty"), claude_chat("long", "x" * 7000 + "!")])
    synced, text, last = call(tmp_path, SYNC, get("blocks"), get("long", page=2), connect=connect)
    assert synced.startswith("2 added")
    assert text.endswith("\nuser: Read this ?\n[file: a.txt]\nminutes\nassistant: Done.")
    assert last.endswith("x!\n(page 2 of 2)")


def test_gemini_html_is_grouped_by_pauses(tmp_path):
    page = [
        card("Prompted&nbsp;And &lt;b&gt;?<br>4 Sept 2025, 13:10:00 CEST<br><p>Bold.</p>"),
        card("Prompted&nbsp;Two<br>lines<br>Sep 4, 2025, 1:00:00\u202fPM CEST<br><p>One</p><p>two</p>"),
        card("Gave feedback<br>Sep 4, 2025, 1:05:00 PM CEST<br>"),
        card("Prompted&nbsp;後で<br>2025/09/04 20:00:00 JST<br><p>はい</p>"),
        card("Prompted&nbsp;Quand?<br>4 juin 2025, 09:00:00 CEST<br>"),
        card("Searched for Gemini<br>Sep 5, 2025, 1:00:00 PM CEST<br>x", product="Search"),
    ]
    export(tmp_path, "Takeout/MyActivity.html", "".join(page).encode("utf-8-sig"))
    synced, listed, text = call(tmp_path, SYNC, LIST, get("gemini-20250904-130000"))
    assert "1 of its entries skipped" in synced and "as JSON" in synced
    assert ids(listed) == ["gemini-20250904-200000", "gemini-20250904-130000"]
    assert text.endswith("\nuser: Two\nlines\nassistant: One\ntwo\nuser: And <b>?\nassistant: Bold.")


def test_damage_is_named_and_stops_nothing_else(tmp_path):
    export(tmp_path, "a.zip", zipped({"conversations.json": "[]"})[:30])
    export(tmp_path, "b/conversations.json", b'[{"mapping": ')
    export(tmp_path, "c/conversations.json", [{"chat_messages": []}, claude_chat("whole", "Hello")])
    export(tmp_path, "d.tgz", b"")
    (tmp_path / "result/claude").mkdir(parents=True)
    (tmp_path / "result/claude/whole.json").write_text("{")
    synced, listed = call(tmp_path, SYNC, LIST)
    assert ids(listed) == ["whole"]
    for fault in (
        "a.zip: cannot be read",
        "b/conversations.json: cannot",
        "no 'created_at'",
        "d.tgz: unpack",
    ):
        assert fault in synced


def test_the_latest_copy_wins_and_an_older_export_undoes_nothing(tmp_path):
    export(tmp_path, "z-old.json", [claude_chat("chat", "one")])
    call(tmp_path, SYNC)
    export(tmp_path, "a-new.json", [claude_chat("chat", "one", "two", updated="2025-02-01T00:00:00Z")])
    assert call(tmp_path, SYNC)[0].startswith("0 added, 1 updated")
    (tmp_path / "exports/a-new.json").unlink()
    assert call(tmp_path, SYNC, get("chat"))[1].endswith("user: two")


def test_ids_and_zip_names_never_become_paths(tmp_path):
    chats = [claude_chat(uuid, "Hello") for uuid in ("../../exports/x", "..\\..\\exports\\x", "..")]
    export(tmp_path / "home", "a.zip", zipped({"../../conversations.json": json.dumps(chats)}))
    call(tmp_path / "home", SYNC)
    written = set(files(tmp_path)) - {"home/exports/a.zip"}
    assert [Path(name).parent.as_posix() for name in written] == ["home/result/claude"] * 3


@pytest.mark.slow
def test_a_missing_folder_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("TAKEOUT_DIR", str(tmp_path / "absent"))
    command = [sys.executable, "-m", "mcp_server.takeout"]
    done = subprocess.run(command, cwd=ROOT, input="", capture_output=True, text=True)
    assert done.returncode == 1 and done.stderr.startswith("Set TAKEOUT_DIR")
