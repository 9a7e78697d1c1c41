"""The playground, /docs and the training report in real Chromium, against a real server."""

import csv
import json
import re
import subprocess
from contextlib import contextmanager

import pytest
from openpyxl import load_workbook
from playwright.sync_api import expect

from newsbayes.classify.features import Features
from newsbayes.training.corpus import Example
from newsbayes.training.trainer import Options, train

from support.examples import EXAMPLES, TOPICS
from support.processes import run_command, run_server
from support.service import PLAIN_HOST

pytestmark = pytest.mark.slow

KEY = "correct-horse-battery-staple"
TIMEOUT_MS = 15_000  # the first cloud starts a process
# One code point each, but two UTF-16 units.
ASTRAL = "😀𠮷😀"

PHONE = {"viewport": {"width": 390, "height": 700}, "has_touch": True}

expect.set_options(timeout=TIMEOUT_MS)


@pytest.fixture(scope="module")
def keyed_server(browser, tmp_path_factory):
    with run_server(tmp_path_factory.mktemp("locked"), NEWSBAYES_API_KEY=KEY) as client:
        yield client


@pytest.fixture(scope="module")
def custom_server(browser, tmp_path_factory):
    """A server with custom models, house rules and feedback, under a path prefix."""
    directory, no_vectors = tmp_path_factory.mktemp("own"), Options(features=Features())
    train(EXAMPLES, no_vectors).save(directory / "desks")
    single_label = [Example(example.text, (example.label,)) for example in EXAMPLES]
    pairs = zip(single_label, single_label[20:] + single_label[:20], strict=True)
    multi_label = [Example(a.text + b.text, a.label + b.label) for a, b in pairs]
    train(single_label + multi_label, no_vectors).save(directory / "topics")
    (directory / "rules.csv").write_text("帐号,账号\n", "utf-8")
    arguments = "--model desks --model topics --rules rules.csv --feedback f.db --root-path /news"
    with run_server(directory, *arguments.split()) as client:
        client.base_url = client.base_url.join("/news/")
        yield client


@contextmanager
def open_page(
    browser, server, path="", host="127.0.0.1", prepare_page=lambda page: None, **options
):
    """Yield a page, and fail on any external request, script error or CSP violation."""
    base_url = str(server.base_url.copy_with(host=host)).rstrip("/") + "/"
    errors = []

    def record_external_request(request):
        if not request.url.startswith((base_url, "blob:", "data:")):
            errors.append(request.url)

    with browser.new_context(**{"locale": "en-GB"} | options) as context:
        context.set_default_timeout(TIMEOUT_MS)
        page = context.new_page()
        page.on("request", record_external_request)
        page.on("pageerror", errors.append)
        page.expose_function("reportViolation", lambda error: errors.append(error))
        page.add_init_script(
            "addEventListener('securitypolicyviolation', e => reportViolation(e.violatedDirective))"
        )
        prepare_page(page)
        page.goto(base_url + path)
        yield page
    assert errors == []


@pytest.fixture
def page(browser, client):
    with open_page(browser, client) as page:
        expect(page.locator("#prediction")).not_to_be_empty()
        yield page


@pytest.fixture
def custom_page(browser, custom_server):
    with open_page(browser, custom_server) as page:
        wait_for_panels(page)
        yield page
    for row in custom_server.get("/feedback").json()["feedback"]:
        custom_server.delete(f"/feedback/{row['id']}")


def get_button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def submit_text(page, text, title=""):
    page.fill("#text", text)
    page.fill("#title", title)
    page.locator("#form .primary").click()
    wait_for_panels(page)


def patch_reply(page, path, change):
    """Modify the real reply with `change`, to produce what no tiny model returns."""

    def fulfill_route(route):
        reply = route.fetch().json()
        change(reply)
        route.fulfill(json=reply)

    page.route(f"**/{path}", fulfill_route)


def read_clipboard(page):
    get_button(page, "Clear").click()
    page.keyboard.press("Control+V")
    return page.input_value("#text")


def run_curl(page, directory):
    script = page.text_content("#curl")
    return subprocess.run(
        ["sh"], input=script, cwd=directory, capture_output=True, encoding="utf-8"
    )


def wait_for_panels(page):
    for panel in ("classes", "keywords", "spelling"):
        expect(page.locator(f"#{panel}")).to_have_attribute("aria-busy", "false")


def test_examples_show_results_on_load(page, client):
    assert "script-src 'self'" in client.get("/").headers["content-security-policy"]
    models = client.get("/models").json()["models"]
    expect(page.locator("#model option")).to_have_text([model["name"] for model in models])
    expect(page.locator("#classes .bars li")).to_have_count(len(models[0]["classes"]))
    expect(page.locator("#keywords")).to_contain_text("新能源")
    expect(page.locator("#cloud img")).to_have_js_property("naturalWidth", 1000)

    expect(page.locator("#classes")).to_contain_text("start the server with --feedback FILE")
    expect(page.locator("#classes button")).to_have_count(0)

    get_button(page, "Traditional").click()
    expect(page.locator("#prediction")).to_contain_text("体育 Sport")
    get_button(page, "Spam").click()
    expect(page.locator("#model")).to_have_value("spam")
    expect(page.locator("#classes .bars li")).to_have_count(2)
    page.select_option("#model", "news")
    expect(page.locator("#classes .bars li")).to_have_count(len(models[0]["classes"]))


def test_marks_and_corrections_count_code_points(custom_page, custom_server):
    text = f"{ASTRAL}球队赢得冠军，帐号庆祝。{ASTRAL} I recieve teh news."
    submit_text(custom_page, text)
    evidence = custom_server.post("/classify", json={"text": text, "explain": True}).json()[
        "evidence"
    ]
    spans = sorted(span for word in evidence for span in word["spans"])
    expect(custom_page.locator("#evidence mark")).to_have_text(
        [text[start:end] for start, end in spans]
    )
    assert custom_page.text_content("#evidence") == text

    custom_page.get_by_role("button", name=re.compile("^receive ")).click()
    expect(custom_page.locator("#text")).to_have_value(text.replace("recieve", "receive"))
    get_button(custom_page, "Accept the likely ones").click()
    expect(custom_page.locator("#text")).to_have_value(re.compile("账号庆祝.*I receive the news"))


def test_stale_suggestion_does_not_change_edited_text(page):
    submit_text(page, "I recieve the news.")
    page.route("**/spellcheck", lambda route: route.abort())
    # In one task, so that the click comes before the next check. Switching language redraws.
    page.evaluate("""() => {
        const text = document.querySelector("#text");
        text.value = "Now " + text.value;
        text.dispatchEvent(new InputEvent("input"));
        document.querySelector("#spelling button").click();
        document.querySelector("#language").click();
        document.querySelector("#spelling button").click();
    }""")
    assert page.input_value("#text") == "Now I recieve the news."
    expect(page.locator("#spelling [role=alert]")).to_contain_text("无法连接")


def test_markup_stays_text_and_curl_command_is_shell_safe(custom_page, tmp_path):
    text = "<b>球队</b>帐号<img src=x><script>alert('x')</script>\nJSON\n$HOME `pwd` \\ \"!\""
    submit_text(custom_page, text)
    assert custom_page.text_content("#evidence") == text
    expect(
        custom_page.locator("main script, main img[src=x], #evidence b, .context b")
    ).to_have_count(0)

    custom_page.select_option("#endpoint", "spellcheck")
    assert json.loads(run_curl(custom_page, tmp_path).stdout)["corrected"] == text.replace(
        "帐", "账"
    )
    custom_page.select_option("#endpoint", "analyze")
    [result] = json.loads(run_curl(custom_page, tmp_path).stdout)["results"]
    assert list(result["classes"]) == ["desks", "topics"]


def test_curl_command_handles_long_text_and_reports_errors(custom_page, tmp_path):
    custom_page.route("**/{spellcheck,keywords}", lambda route: route.abort())
    custom_page.fill("#text", "球队赢得冠军。" * 7000)  # more than one argument holds
    assert json.loads(run_curl(custom_page, tmp_path).stdout)["label"] == "体育"

    custom_page.fill("#text", "long " * 20_001)
    failed = run_curl(custom_page, tmp_path)
    assert failed.returncode and "text_too_long" in failed.stdout
    custom_page.select_option("#endpoint", "wordcloud")
    failed = run_curl(custom_page, tmp_path)
    assert failed.returncode and "413" in failed.stderr
    assert not (tmp_path / "cloud.png").exists()


def test_unusable_texts_are_explained(page, client):
    submit_text(page, "，。")
    expect(page.locator("#keywords")).to_have_text("No keywords in this text.")
    expect(page.locator("#cloud")).to_be_empty()
    expect(page.locator("#prediction")).to_have_text("No label")
    expect(page.locator("#classes")).to_contain_text("knows none of the words")
    expect(page.locator("#classes .bars li:visible")).to_have_count(0)

    text = "long " * 20_001
    submit_text(page, text)
    message = client.post("/classify", json={"text": text}).json()["error"]["message"]
    expect(page.locator("#classes [role=alert]")).to_have_text(message)
    get_button(page, "中文").click()
    expect(page.locator("#classes [role=alert]")).to_contain_text("上限为 100,000 个字符")
    get_button(page, "English").click()

    get_button(page, "Clear").click()
    expect(page.locator("#classes")).to_have_text("Paste a text or pick an example.")


def test_keyboard_navigation(page):
    def press_button(name):
        target = page.get_by_role("button", name=name)
        expect(target).to_be_enabled()
        for _ in range(40):
            page.keyboard.press("Tab")
            if target.evaluate("node => node === document.activeElement"):
                return page.keyboard.press("Enter")
        return pytest.fail(f"Tab does not reach {name}.")

    press_button("Typos")
    press_button(re.compile("^receive "))
    expect(page.locator("#text")).to_have_value(re.compile("will receive"))
    wait_for_panels(page)
    expect(page.locator("#spelling li:focus")).to_contain_text("teh")


def test_chinese_locale_on_narrow_screen(browser, custom_server):
    phone = {"viewport": {"width": 320, "height": 640}, "has_touch": True}
    with open_page(browser, custom_server, locale="zh-CN", **phone) as page:
        expect(page.locator("#cloud img")).to_be_visible()
        page.fill("#text", "球队赢得冠军 " + "w" * 200)
        get_button(page, "分析").tap()
        expect(page.locator("#evidence")).to_contain_text("www")
        assert page.evaluate("document.documentElement.scrollWidth") == 320
        get_button(page, "English").tap()
        expect(get_button(page, "Analyse")).to_be_visible()
        expect(page.locator("html")).to_have_attribute("lang", "en")
        assert page.evaluate("document.documentElement.scrollWidth") == 320


def test_api_key_is_requested_and_never_stored(browser, keyed_server):
    with open_page(browser, keyed_server) as page:
        expect(page.locator("#key")).to_be_focused()
        page.fill("#text", "球队赢得冠军")
        wait_for_panels(page)
        expect(page.locator("#text")).to_be_focused()
        page.fill("#key", "wrong")
        page.keyboard.press("Enter")
        expect(page.locator("#error")).to_contain_text("refused")
        page.fill("#key", KEY)
        page.keyboard.press("Enter")
        expect(page.locator("#prediction")).not_to_be_empty()
        expect(page.locator("#error")).to_be_hidden()
        expect(page.locator("#curl")).to_contain_text('"Authorization: Bearer $NEWSBAYES_API_KEY"')
        stored_data = page.evaluate(
            "JSON.stringify([localStorage, sessionStorage, document.cookie])"
        )
        assert KEY not in page.content() + page.url + stored_data
        page.reload()
        expect(page.locator("#key")).to_be_visible()


def test_language_persists_and_draft_is_per_tab(custom_page):
    submit_text(custom_page, "球队赢得冠军", "决赛")
    custom_page.select_option("#model", "topics")
    get_button(custom_page, "中文").click()
    custom_page.get_by_role("link", name="API 文档").click()
    expect(custom_page.locator(".opblock").first).to_be_visible()
    for navigate in (custom_page.go_back, custom_page.reload):
        navigate()
        expect(get_button(custom_page, "分析")).to_be_visible()
        expect(custom_page.locator("#model")).to_have_value("topics")
        assert (custom_page.input_value("#title"), custom_page.input_value("#text")) == (
            "决赛",
            "球队赢得冠军",
        )
    other = custom_page.context.new_page()
    other.goto(custom_page.url)
    expect(get_button(other, "分析")).to_be_visible()
    expect(other.locator("#text")).to_have_value(re.compile("新能源"))


def test_replacing_example_clears_title_and_keeps_custom_model(custom_page):
    title = custom_page.input_value("#title")
    custom_page.press("#text", "a")
    expect(custom_page.locator("#title")).to_have_value(title)
    custom_page.fill("#text", "球队赢得冠军")
    expect(custom_page.locator("#title")).to_have_value("")
    custom_page.fill("#title", "我的标题")
    custom_page.fill("#text", "央行调整利率")
    expect(custom_page.locator("#title")).to_have_value("我的标题")

    get_button(custom_page, "Spam").click()
    expect(custom_page.locator("#model")).to_have_value("desks")


def test_unresponsive_server_shows_notice_then_error(browser, custom_server):
    with open_page(browser, custom_server, prepare_page=lambda page: page.clock.install()) as page:
        expect(page.locator("#cloud img")).to_be_visible()
        pending_routes = []
        page.route("**/classify", lambda route: pending_routes.append(route))
        get_button(page, "Analyse").click()
        page.clock.fast_forward(4000)
        expect(page.locator("#notice")).to_be_in_viewport()
        page.clock.fast_forward(30_000)
        expect(page.locator("#classes [role=alert]")).to_contain_text("took too long")
        expect(page.locator("#prediction")).to_be_empty()
        expect(page.locator("#notice")).to_be_hidden()
        for route in pending_routes:
            route.abort()


def test_phone_scrolls_to_result_and_first_evidence(browser, custom_server):
    with open_page(browser, custom_server, **PHONE) as page:
        submit_text(page, "Lorem ipsum dolor sit amet.\n" * 60 + "球队赢得冠军")
        expect(page.locator("#prediction")).to_be_in_viewport(ratio=1)
        page.locator("#evidence").scroll_into_view_if_needed()
        expect(page.locator("#evidence mark").first).to_be_in_viewport()


def test_cloud_follows_dark_mode(custom_page):
    def read_corner_color():
        expect(custom_page.locator("#cloud")).to_have_attribute("aria-busy", "false")
        expect(custom_page.locator("#cloud img")).to_have_js_property("naturalWidth", 1000)
        return custom_page.locator("#cloud img").evaluate("""image => {
            const canvas = new OffscreenCanvas(1, 1).getContext("2d");
            canvas.drawImage(image, 0, 0);
            return `rgb(${canvas.getImageData(0, 0, 1, 1).data.slice(0, 3).join(", ")})`;
        }""")

    light = read_corner_color()
    with custom_page.expect_response("**/wordcloud"):
        custom_page.emulate_media(color_scheme="dark")
    assert read_corner_color() != light
    expect(custom_page.locator("#keywords-card")).to_have_css(
        "background-color", read_corner_color()
    )


def test_copy_works_on_plain_http(browser, custom_server):
    with open_page(browser, custom_server, host=PLAIN_HOST) as page:
        assert not page.evaluate("isSecureContext")
        submit_text(page, "球队的帐号")
        command = page.text_content("#curl")
        get_button(page, "Copy").click()
        expect(page.locator("#copy")).to_have_text("Copied")
        assert read_clipboard(page) == command
        for name, text in (
            ("Copy the corrected text", "球队的账号"),
            ("Copy as it is", "球队的帐号"),
        ):
            submit_text(page, "球队的帐号")
            get_button(page, name).click()
            assert read_clipboard(page) == text


def test_undo_after_typing_accepting_and_clearing(custom_page):
    def assert_draft(title, text):
        expect(custom_page.locator("#title")).to_have_value(title)
        expect(custom_page.locator("#text")).to_have_value(text)

    expect(get_button(custom_page, "Undo")).to_be_disabled()
    submit_text(custom_page, "球队的帐号", "新帐号")
    get_button(custom_page, "Accept the likely ones").click()
    assert_draft("新账号", "球队的账号")
    get_button(custom_page, "Clear").click()
    custom_page.keyboard.type("abc")
    custom_page.keyboard.press("Control+Z")
    assert_draft("", "")
    get_button(custom_page, "Undo").click()
    assert_draft("新账号", "球队的账号")
    custom_page.keyboard.press("Control+Z")
    assert_draft("新帐号", "球队的帐号")
    custom_page.keyboard.press("Control+Shift+Z")
    assert_draft("新账号", "球队的账号")


def test_pinyin_composition_is_one_undo_step(custom_page):
    def compose_word(pinyin, word):
        for end in range(1, len(pinyin) + 1):
            composition = {"text": pinyin[:end], "selectionStart": end, "selectionEnd": end}
            keyboard.send("Input.imeSetComposition", composition)
        keyboard.send("Input.insertText", {"text": word})

    keyboard = custom_page.context.new_cdp_session(custom_page)
    text = custom_page.input_value("#text")
    custom_page.fill("#title", "")
    compose_word("qiudui", "球队")
    compose_word("bisai", "比赛")
    expect(custom_page.locator("#title")).to_have_value("球队比赛")
    expect(custom_page.locator("#text")).to_have_value(text)
    custom_page.keyboard.press("Control+Z")
    expect(custom_page.locator("#title")).to_have_value("球队")


def test_double_click_accepts_one_suggestion_and_keeps_scroll_position(custom_page):
    submit_text(custom_page, "球队的帐号。\n" * 40)
    rows, scroll_script = custom_page.locator("#spelling li"), "list => list.scrollTop"
    rows.nth(25).scroll_into_view_if_needed()
    before = custom_page.locator("#spelling ul").evaluate(scroll_script)
    rows.nth(25).locator("button").hover()
    for count in (1, 2):  # so slow that the next row is ready under the pointer
        custom_page.mouse.down(click_count=count)
        custom_page.mouse.up(click_count=count)
        wait_for_panels(custom_page)
    expect(rows).to_have_count(39)
    assert custom_page.input_value("#text").split("\n").index("球队的账号。") == 25
    assert custom_page.locator("#spelling ul").evaluate(scroll_script) == before > 0


def test_correction_kinds_are_named_and_applied_ones_marked(browser, custom_server):
    def build_correction(start, original, kind, replacement, applied):
        span = {"start": start, "end": start + len(original), "original": original}
        suggestions = [{"text": replacement, "probability": 0.9}]
        return span | {"kind": kind, "applied": applied, "suggestions": suggestions}

    corrections = [
        build_correction(3, "", "missing", "布", True),
        build_correction(5, "的", "extra", "", False),
        build_correction(6, "示表", "order", "表示", False),
    ]

    def prepare_page(page):
        patch_reply(page, "models", lambda reply: reply.update(thorough=True))
        page.route(
            "**/spellcheck",
            lambda route: route.fulfill(
                json={"corrected": "新闻发布会的示表", "corrections": corrections}
            ),
        )

    with open_page(browser, custom_server, prepare_page=prepare_page) as page:
        submit_text(page, "新闻发会的的示表")
        captions = page.locator(".finding small")
        expect(captions).to_have_text(["Missing · ✓ likely", "Extra", "Order"])
        for row, corrected in enumerate(
            ["新闻发布会的的示表", "新闻发会的示表", "新闻发会的的表示"]
        ):
            page.locator("#spelling li button").nth(row).click()
            expect(page.locator("#text")).to_have_value(corrected)
            get_button(page, "Undo").click()
        with page.expect_request("**/spellcheck") as request_info:
            page.get_by_label("Thorough").check()
        assert request_info.value.post_data_json["thorough"] is True


def test_topics_have_english_names_and_null_label_has_reason(browser, custom_server):
    def add_descriptions(reply):
        reply["models"][1]["descriptions"] = {"体育": {"english": "Games and matches"}}

    with open_page(
        browser,
        custom_server,
        prepare_page=lambda page: patch_reply(page, "models", add_descriptions),
    ) as page:
        submit_text(page, "球队比赛冠军教练，股市央行利率基金")
        chips = page.locator("#topics .chips li")
        expect(chips).to_have_count(2)
        expect(chips.filter(has_text="体育")).to_contain_text("Games and matches")
        get_button(page, "中文").click()
        expect(page.locator("#topics")).not_to_contain_text("Games")

        null = {"label": None, "confidence": None, "reason": "not_chinese_news"}
        patch_reply(page, "classify", lambda reply: reply.update(null))
        submit_text(page, "吃饭没有")
        expect(page.locator("#classes")).to_contain_text("不像中文新闻")


def list_stored_labels(server):
    return [row["label"] for row in server.get("/feedback").json()["feedback"]]


def test_feedback_can_be_added_and_removed(custom_page, custom_server):
    submit_text(custom_page, "球队赢得冠军")
    prediction = custom_page.locator("#prediction")
    get_button(custom_page.locator("#classes"), "美食").click()
    expect(prediction).to_contain_text("美食")

    custom_page.fill("#classes-new-class", "<i>农业</i>")
    custom_page.keyboard.press("Enter")
    get_button(custom_page, "Create “<i>农业</i>”").click()
    expect(prediction).to_contain_text("<i>农业</i>")
    assert list_stored_labels(custom_server) == ["<i>农业</i>"]

    custom_page.reload()
    get_button(custom_page, "Take it back").click()
    expect(prediction).to_contain_text("体育")
    expect(get_button(custom_page, "Take it back")).to_be_hidden()
    assert list_stored_labels(custom_server) == []


def test_multi_label_results_are_shown_and_toggled(custom_page, custom_server):
    custom_page.select_option("#model", "topics")
    submit_text(custom_page, "球队比赛冠军教练，股市央行利率基金")
    expect(custom_page.locator("#classes")).to_contain_text("several labels")
    expect(custom_page.locator("#topics-card")).to_be_hidden()
    labels = custom_page.locator("#prediction strong")
    expect(labels).to_have_count(2)
    for name, count in (("美食", 3), ("体育 Sport", 2), ("财经 Finance", 1)):
        get_button(custom_page, name).click()
        expect(labels).to_have_count(count)
    assert list_stored_labels(custom_server) == [["美食"]]
    get_button(custom_page, "美食").click()
    expect(labels).to_have_text("No label")


def test_mistyped_class_needs_confirmation(custom_page, custom_server):
    def enter_class(name):
        custom_page.fill("#classes-new-class", name)
        custom_page.keyboard.press("Enter")

    submit_text(custom_page, "股市央行利率")
    enter_class("美食食")
    expect(custom_page.locator(".confirmation")).to_be_focused()
    get_button(custom_page, "Cancel").click()
    expect(custom_page.locator("#classes-new-class")).to_have_value("美食食")
    assert list_stored_labels(custom_server) == []

    custom_page.keyboard.press("Enter")
    get_button(custom_page, "Use “美食”").click()
    expect(custom_page.locator("#prediction")).to_contain_text("美食")
    wait_for_panels(custom_page)
    enter_class("體育")
    expect(custom_page.locator("#prediction")).to_contain_text("体育")
    assert list_stored_labels(custom_server) == ["体育"]


def test_stored_corrections_are_listed_and_deleted(custom_page, custom_server):
    text = "球队老板卖掉了俱乐部的全部股份"
    for other in [text, *(f"<b>第{number}条</b>" for number in range(21))]:
        custom_server.post("/feedback", json={"text": other, "label": "美食"}).raise_for_status()
    custom_page.reload()
    submit_text(custom_page, text + "吗")
    expect(custom_page.locator("#classes")).to_contain_text("of a similar text")
    expect(custom_page.locator("#evidence")).to_have_count(0)

    rows = custom_page.locator("#corrections li")
    expect(rows).to_have_count(20)
    expect(rows.first).to_contain_text("<b>第20条</b>")
    get_button(custom_page, "Show older ones").click()
    expect(rows).to_have_count(22)
    rows.first.get_by_role("button").click()
    expect(rows).to_have_count(21)
    custom_page.get_by_role("searchbox").fill("俱乐部")
    expect(rows).to_have_count(1)
    rows.get_by_role("button").click()
    expect(custom_page.locator("#corrections")).to_have_text("No correction matches.")
    expect(custom_page.locator("#prediction")).to_contain_text("体育")
    expect(custom_page.locator("#evidence")).to_have_count(1)
    assert len(list_stored_labels(custom_server)) == 20


def test_topic_chips_are_clickable_and_keep_their_positions(custom_page, custom_server):
    submit_text(custom_page, "球队比赛冠军教练，股市央行利率基金")
    custom_page.locator("#topics summary").click()
    chips, buttons = (custom_page.locator(f"#topics {name} button") for name in (".chips", "ol"))
    get_layout = "all => all.map(node => [node.id, node.offsetLeft, node.offsetTop])"
    layout = buttons.evaluate_all(get_layout)
    for index, is_pressed in ((0, "false"), (1, "false"), (0, "true")):
        chips.nth(index).click()
        expect(chips.nth(index)).to_have_attribute("aria-pressed", is_pressed)
        assert buttons.evaluate_all(get_layout) == layout
    assert list_stored_labels(custom_server) == [[chips.first.inner_text()[:2]]]


def test_refused_feedback_shows_error(custom_page):
    error = {"code": "feedback_full", "message": "The limit is reached."}
    custom_page.route("**/feedback", lambda route: route.fulfill(status=409, json={"error": error}))
    submit_text(custom_page, "球队赢得冠军")
    get_button(custom_page.locator("#classes"), "美食").click()
    expect(custom_page.locator("#classes [role=alert]")).to_have_text(error["message"])
    expect(get_button(custom_page, "Take it back")).to_be_hidden()


@pytest.mark.parametrize(("class_count", "max_labels"), [(40, 1), (4, 2)])
def test_report_fits_any_screen_and_offers_review_sheet(browser, tmp_path, class_count, max_labels):
    words = [word for topic in TOPICS.values() for word in topic]
    styles = ["第{}类：相关行业政策法规的深度报道与评论", "Regulatory_affairs_and_long_analysis_{}"]
    rows = [("label", "text")]
    for row in range(200):
        numbers = [(row + step) % class_count for step in range(1 + row % 3 % max_labels)]
        label = "、".join(styles[n % 2].format(n) for n in numbers)
        rows.append((label, "".join(f"{words[n % 24]}，" for n in numbers) + f"第{row}条新闻"))
    with (tmp_path / "x.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)
    unlabelled = "球队和股市 https://example.org/" + "a" * 90
    (tmp_path / "y.txt").write_text(unlabelled, "utf-8")
    command = "train x.csv -o m --report r.html --unlabelled y.txt" + " --multi-label" * (
        max_labels > 1
    )
    result = run_command(*command.split(), cwd=tmp_path)
    assert result.returncode == 0, result.stderr

    with browser.new_context() as context:
        page = context.new_page()
        page.goto((tmp_path / "r.html").as_uri())
        for width in (390, 1280):
            page.set_viewport_size({"width": width, "height": 800})
            assert page.evaluate("document.documentElement.scrollWidth") == width
            names = page.locator(".classes tr + tr th")
            assert names.evaluate_all("all => Math.min(...all.map(th => th.offsetWidth))") > 200
            heights = "all => Math.max(...all.map(row => row.offsetHeight))"
            assert page.locator(".matrix tr + tr").evaluate_all(heights) < 40
        with page.expect_download() as download:
            page.get_by_role("link", name="as a sheet").click()
        download.value.save_as(sheet := tmp_path / download.value.suggested_filename)
    assert any(
        "球队和股市" in str(row) for worksheet in load_workbook(sheet) for row in worksheet.values
    )


def try_classify(page):
    operation = page.locator(".opblock", has=page.locator('[data-path="/classify"]'))
    operation.locator(".opblock-summary-control").click()
    get_button(operation, "Try it out").click()
    get_button(operation, "Execute").click()
    reply = operation.locator(".live-responses-table .response")
    expect(reply.locator(".response-col_status")).to_have_text("200")
    expect(reply).to_contain_text("财经")


def test_swagger_request(browser, client):
    with open_page(browser, client, "docs") as page:
        try_classify(page)


def test_swagger_request_behind_path_prefix(browser, custom_server):
    with open_page(browser, custom_server, "docs") as page:
        try_classify(page)


def test_swagger_request_with_api_key(browser, keyed_server):
    with open_page(browser, keyed_server, "docs") as page:
        get_button(page, "Authorize").click()
        dialog = page.locator(".modal-ux")
        dialog.locator("input").first.fill(KEY)
        dialog.locator("button.authorize").first.click()
        dialog.locator("button.btn-done").first.click()
        try_classify(page)
