"""`newsbayes label` as a subprocess, and its page in real Chromium."""

import json
import os
import re
import subprocess
import time
from contextlib import contextmanager
from itertools import product

import httpx
import psutil
import pytest
from playwright.sync_api import expect

from newsbayes import Classifier

from support.commands import invoke_command
from support.processes import COMMAND

pytestmark = pytest.mark.slow

TIMEOUT_SECONDS = 180  # the first training may have to compile
PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}
COMPANIES = ["星澜", "云帆", "青禾", "远岫", "砚山", "澄川", "北屿", "知遥", "望舒", "南乔"]
EVENTS = {
    "召回": ["宣布召回三万辆汽车", "因电池缺陷召回手机"],
    "罚款": ["因虚假宣传被罚款", "收到监管部门的处罚决定"],
    "其他": [
        f"{action}{subject}"
        for action, subject in product(
            ["参加", "赞助", "举办"], ["足球赛", "音乐节", "书展", "年会"]
        )
    ],
}
LABELS = {
    f"{company}公司{event}": name
    for name, events in EVENTS.items()
    for company, event in product(COMPANIES, events)
}
KEYS = {"召回": "1", "罚款": "2", "其他": "0"}
SEEDS = "召回: 召回 缺陷\n罚款: 罚款 处罚\n其他:\n"


def wait_until(get_value):
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not (value := get_value()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return value


def write_inputs(directory, texts=LABELS):
    rows = [json.dumps({"text": text}) + "\n" for text in texts]
    (directory / "texts.jsonl").write_text("".join(rows))
    (directory / "seeds.txt").write_text(SEEDS, "utf-8")


def read_labels(directory):
    lines = (directory / "model.labels.jsonl").read_bytes().splitlines()
    return {row["text"]: row["label"] for row in map(json.loads, lines)}


@contextmanager
def run_labeling(directory, *arguments, **variables):
    """Run the command on a free port, and yield a client with `.process`, `.url` and `.log`."""
    log = directory / "label.log"
    command = [COMMAND, "label", "texts.jsonl", "-o", "model", "--port", "0", *arguments]
    with log.open("w") as output:
        process = subprocess.Popen(
            command, cwd=directory, env=os.environ | variables, stdout=output, stderr=output
        )
    try:
        wait_until(lambda: "http://" in log.read_text() or process.poll() is not None)
        url = re.search(r"(http://\S+/)\S*", log.read_text())
        assert url, log.read_text()
        with httpx.Client(base_url=url[1], timeout=60, trust_env=False) as client:
            client.process, client.url, client.log = process, url[0], log
            yield client
    finally:
        process.terminate()
        process.wait(30)
    assert "Traceback" not in log.read_text()


def wait_for_training(client):
    wait_until(lambda: not client.get("feedback/view").json()["is_training"])
    view = client.get("feedback/view").json()
    assert view["training_error"] is None
    return view


def post_label(client, view):
    """Label the displayed text correctly, and return the next view."""
    body = {"id": view["current"]["id"], "labels": [LABELS[view["current"]["text"]]]}
    return client.post("feedback/label", json=body | {"session": view["session"]}).json()


@contextmanager
def open_page(browser, client, **options):
    """Yield the page, and fail on any script error or CSP violation."""
    errors = []
    with browser.new_context(**{"locale": "en-GB"} | options) as context:
        page = context.new_page()
        page.on("pageerror", errors.append)
        page.add_init_script(
            "addEventListener('securitypolicyviolation', e => reportError(e.violatedDirective))"
        )
        page.goto(client.url)
        yield page
    assert errors == []


def press_key(page, key):
    """Press a key that replaces the displayed text, and return the text that was displayed."""
    text = page.text_content("#document")
    page.keyboard.press(key)
    expect(page.locator("#document")).not_to_have_text(text)
    return text


def submit_input(page, selector, value):
    page.fill(selector, value)
    page.press(selector, "Enter")


def save_model(page):
    page.click("#save")
    command = page.locator("#saved code")
    expect(command).to_have_text("newsbayes serve --model model", timeout=TIMEOUT_SECONDS * 1000)


def test_class_names_lead_to_a_saved_model(browser, tmp_path):
    write_inputs(tmp_path)
    with run_labeling(tmp_path) as client, open_page(browser, client) as page:
        expect(page.locator("#save")).to_be_disabled()
        submit_input(page, "#class-names", "召回 罚款，错字")
        page.get_by_label("Remove 错字").click()
        expect(page.locator("#choices button")).to_have_text(["1召回", "2罚款", "0其他"])
        submit_input(page, "#class-list li:nth-child(2) input", "处罚")
        expect(page.locator("#class-list li:nth-child(2) .tag")).to_have_text(["罚款×", "处罚×"])
        wait_for_training(client)

        first_text = press_key(page, "2")
        assert read_labels(tmp_path) == {first_text: "罚款"}
        skipped_text = press_key(page, "s")
        press_key(page, "u")
        expect(page.locator("#document")).to_have_text(skipped_text)
        press_key(page, "Control+z")
        expect(page.locator("#document")).to_have_text(first_text)
        assert read_labels(tmp_path) == {}

        for _ in range(30):
            press_key(page, KEYS[LABELS[page.text_content("#document")]])
        labels = read_labels(tmp_path)
        assert len(labels) == 30 and labels.items() <= LABELS.items()
        # The rare classes are a quarter of the pool. Every second text is selected, not sampled.
        assert sum(label != "其他" for label in list(labels.values())[::2]) > 7
        wait_for_training(client)
        expect(page.locator(".interval small")).to_have_text([re.compile(r"^\d+–\d+$")] * 6)
        save_model(page)
        press_key(page, "0")
        expect(page.locator("#saved")).to_contain_text("lacks your latest changes")
    texts = ["某车企召回两万辆汽车", "某银行被处罚", "某公司举办音乐节"]
    results = Classifier(tmp_path / "model").classify_many(texts)
    assert [result.label for result in results] == ["召回", "罚款", "其他"]
    arguments = ["train", "model.labels.jsonl", "--seeds", "model.labels.seeds.txt", "-o", "again"]
    assert "31 texts" in invoke_command(*arguments, cwd=tmp_path).stdout


def test_search_and_relabeling_keep_markup_as_text(browser, tmp_path):
    markup = "<img src=x onerror=alert(1)><b>召回</b> (A+B) &amp; \ud83d"
    write_inputs(tmp_path, [*LABELS, markup])
    with (
        run_labeling(tmp_path, "--seeds", "seeds.txt") as client,
        open_page(browser, client) as page,
    ):
        expect(page.locator("#choices button")).to_have_count(3)
        page.keyboard.press("/")
        page.keyboard.type("(a+b 1\n")  # in the search box, 1 is not a class's key
        expect(page.locator("#matches")).to_have_text("1 found")
        expect(page.locator("#document")).to_contain_text(markup[:-2])
        expect(page.locator("#document mark")).to_have_text(["1", "召回", "(A+B"])
        press_key(page, "2")
        expect(page.locator("#document")).to_contain_text("No unlabelled text matches")
        page.click("#history button")
        expect(page.locator("#choices [aria-pressed=true]")).to_have_text("2罚款")
        submit_input(page, "#class-names", "<i>x</i>")
        expect(page.locator("#choices button")).to_contain_text(["<i>x</i>"])
        assert page.locator("main :is(img, i), #document b").count() == 0
        press_key(page, "1")
        assert read_labels(tmp_path) == {markup: "召回"}
        press_key(page, "Escape")
        expect(page.locator("#matches")).to_be_empty()
        assert wait_for_training(client)["label_count"] == 1


def test_multi_label_on_a_phone_in_chinese_with_a_key(browser, tmp_path):
    write_inputs(tmp_path)
    arguments = "--seeds", "seeds.txt", "--multi-label"
    with (
        run_labeling(tmp_path, *arguments, NEWSBAYES_API_KEY="secret") as client,
        open_page(browser, client, locale="zh-CN", **PHONE) as page,
    ):
        submit_input(page, "#key", "wrong")
        expect(page.locator("#error")).to_contain_text("密钥不正确")
        submit_input(page, "#key", "secret")
        expect(page.locator("#confirm")).to_be_in_viewport(ratio=1)
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        first_text = page.text_content("#document")
        for name in ("罚款", "召回"):
            page.tap(f"#choices [value={name}]")
        page.tap("#confirm")
        expect(page.locator("#progress")).to_have_text("已标注 1 条，共 160 条")
        page.tap("#choices [value=召回]")
        second_text, third_text = press_key(page, "Enter"), press_key(page, "0")
        expected = {first_text: ["召回", "罚款"], second_text: ["召回"], third_text: []}
        assert read_labels(tmp_path) == expected
        expect(page.locator("#class-list .count")).to_have_text(["2 条", "1 条", "1 条"])
        submit_input(page, "#class-names", "甲:乙")
        expect(page.locator("#error")).to_contain_text("类别名称不能")
        page.tap("#language")
        expect(page.locator("#error")).to_contain_text("A class name cannot")
        save_model(page)
    assert Classifier(tmp_path / "model").multi_label
    with run_labeling(tmp_path) as client:
        assert client.get("feedback/view").json()["multi_label"]


def test_unrecognized_host_gets_a_generated_key(browser, tmp_path):
    write_inputs(tmp_path)
    # 127.1 is the loopback address under a name that the command does not treat as such.
    with run_labeling(tmp_path, "--host", "127.1") as client, open_page(browser, client) as page:
        assert client.get("feedback/view").status_code == 401
        expect(page.locator("#progress")).to_have_text("0 of 160 texts labelled")


def test_session_resumes_after_a_kill(tmp_path):
    write_inputs(tmp_path)
    with run_labeling(tmp_path, "--seeds", "seeds.txt") as client:
        view = wait_for_training(client)
        for child in psutil.Process(client.process.pid).children():
            if "spawn_main" in " ".join(child.cmdline()):
                child.kill()
        for _ in range(6):
            view = post_label(client, view)
        wait_for_training(client)  # in a new training process
        second = invoke_command("label", "texts.jsonl", "-o", "model", cwd=tmp_path)
        assert "Another `newsbayes label` is using" in second.stderr
        old_view = post_label(client, view)
        children = psutil.Process(client.process.pid).children()
        client.process.kill()
        wait_until(lambda: not any(map(is_alive, children)))
    labels = read_labels(tmp_path)
    assert len(labels) == 7
    assert (tmp_path / "model.labels.jsonl").read_text("utf-8").count("sampling_probability") == 3
    with run_labeling(tmp_path) as client:
        view = client.get("feedback/view").json()
        assert view["classes"] == [item | {"file_words": None} for item in old_view["classes"]]
        assert view["current"]["text"] not in labels
        assert post_label(client, old_view)["error"]["code"] == "staleSession"
        assert client.post("feedback/undo").json()["current"]["text"] == list(labels)[-1]
    assert client.process.returncode == 0 and "6 labels are in" in client.log.read_text()


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_foreign_and_invalid_requests_change_nothing(tmp_path):
    write_inputs(tmp_path)
    with run_labeling(tmp_path, "--seeds", "seeds.txt") as client:
        body = {"session": client.get("feedback/view").json()["session"], "id": 0}
        for changes, headers, expected_status in [
            ({}, {"Origin": "http://other.test"}, 403),
            ({}, {"Sec-Fetch-Site": "cross-site"}, 403),
            ({}, {"Host": "other.test"}, 400),
            ({"id": -1}, {}, 422),
            ({"id": "first"}, {}, 422),
            ({"labels": ["地震"]}, {}, 422),
            ({"labels": ["召回", "罚款"]}, {}, 422),
            ({"labels": ["甲" * 100_000]}, {}, 413),
        ]:
            content = body | {"labels": ["召回"]} | changes
            response = client.post("feedback/label", json=content, headers=headers)
            assert response.status_code == expected_status
        assert client.post("classify", json={"text": "甲"}).status_code == 404
        assert client.get("feedback/view").json()["label_count"] == 0


def test_unusable_paths_are_refused(tmp_path):
    write_inputs(tmp_path)
    for arguments, expected in [
        ("-o model --labels labels.csv", "must be a .jsonl file"),
        ("-o model --labels texts.jsonl", "is part of the input"),
        ("-o model --labels model/labels.jsonl", "is replaced as a whole"),
        ("-o model --api-key=", "--api-key is empty"),
    ]:
        result = invoke_command("label", "texts.jsonl", *arguments.split(), cwd=tmp_path)
        assert result.returncode == 1 and expected in result.stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["seeds.txt", "texts.jsonl"]
