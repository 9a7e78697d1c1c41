"""House rules, and the files that hold them."""

import pytest

from newsbayes import InputError, SpellChecker
from newsbayes.spelling.rules import HouseRules, read_rules
from newsbayes.text.normalization import align_text

RULES = {"帐号": "账号", "人大": "全国人大", "人大附中": "人大附中", "e-mail": "email"}


def write_rules(directory, content):
    (path := directory / "rules.csv").write_text(content, "utf-8")
    return path


@pytest.fixture(scope="module")
def checker():
    return SpellChecker(rules=RULES | {"iphone": "iPhone", "US": "U.S.", "应该": "因该"})


@pytest.mark.parametrize(
    ("original", "expected"),
    [
        ("请登录帐号。", "请登录账号。"),
        ("請登錄帳號。", "請登錄賬號。"),
        ("人大和全国人大，人大附中", "全国人大和全国人大，人大附中"),
        ("E-mail us an e-mail in the US", "Email us an email in the U.S."),
        ("IPHONE iPhone iphones", "iPhone iPhone iphones"),
        (
            "<b>帐</b>号 `帐号` https://example.com/iphone",
            "<b>账号</b> `帐号` https://example.com/iphone",
        ),
    ],
)
def test_rules_are_applied_at_any_threshold(checker, original, expected):
    result = checker.check(original, title=original, threshold=1)
    assert result.corrected == result.title.corrected == expected
    assert {correction.kind for correction in result.corrections if correction.applied} == {"rule"}


def test_models_do_not_undo_rule(checker):
    assert checker.check("我们因该提高工作效率。").corrections == []


def test_ignored_word_overrides_rule(checker):
    assert checker.check("人大代表", ignore=["人大代表"]).corrections == []


@pytest.mark.parametrize(
    "content",
    [
        "帐号,账号\ne-mail,email".encode(),
        "帐号，账号\r\n\r\n e-mail ， email \r\n".encode("gbk"),
        "帐号\t账号\ne-mail\temail\n".encode("utf-16"),
        '\ufeff本报用词;\nWrong;Right;Note\n"帐号";"账号";2024\n;\ne-mail;email;\n'.encode(),
        "# 用词\n正确,错误\n账号,帐号\nemail,e-mail\n".encode(),
        "序号,正确,,错误\n1,账号,,帐号\n2,email,,e-mail\n".encode(),
        ",帐号,,账号\n,e-mail,,email\n".encode(),
    ],
    ids=range(7),
)
def test_read_rules_in_any_layout(tmp_path, content):
    (tmp_path / "rules.csv").write_bytes(content)
    assert read_rules(tmp_path / "rules.csv") == {"帐号": "账号", "e-mail": "email"}


def test_trailing_tab_is_not_delimiter(tmp_path):
    (tmp_path / "rules.csv").write_text("帐号,账号\n布署\t,部署\n", "utf-8")
    assert read_rules(tmp_path / "rules.csv") == {"帐号": "账号", "布署": "部署"}


@pytest.mark.parametrize("line", ["布署", "布署,", ",部署", "a,b,c", "帐号,帐户"])
def test_error_names_invalid_line(tmp_path, line):
    (tmp_path / "rules.csv").write_text(f"帐号,账号\n{line}\n", "utf-8")
    with pytest.raises(InputError, match="Line 2"):
        read_rules(tmp_path / "rules.csv")


REPLACEMENTS = RULES | {
    "中国": "我国",
    "和服": "和式服装",
    "布署": "部署",
    "因该": "应该",
    "既使": "即使",
    "惟一": "唯一",
    "迫不急待": "迫不及待",
    "再接再励": "再接再厉",
    "按装": "安装",
    "登陆网站": "登录网站",
    "必竟": "毕竟",
}


@pytest.mark.parametrize(
    ("wrong", "text", "is_match"),
    [
        ("人大", "这个人大概不知道", False),
        ("人大", "這個人大概不知道", False),
        ("人大", "两人大打出手", False),
        ("人大", "很多工人大量失业", False),
        ("人大", "他考上了成人大学", False),
        ("中国", "发展中国家的经济", False),
        ("和服", "提供产品和服务", False),
        ("布署", "他发布署名文章", False),
        ("因该", "由于天气原因该航班取消", False),
        ("既使", "这里既使用了新技术", False),
        ("人大", "人大通过了法案", True),
        ("人大", "多位人大代表发言", True),
        ("帐号", "请填写银行帐号。", True),
        ("惟一", "保证编号的惟一性", True),
        ("布署", "会议布署了工作", True),
        ("因该", "我们因该提高效率", True),
        ("既使", "既使用户不同意", True),
        ("迫不急待", "他迫不急待地出发了", True),
        ("再接再励", "希望大家再接再励", True),
        ("必竟", "他必竟是个孩子", True),
        ("按装", "费用按装修标准计算", False),
        ("按装", "工人正在按装设备", True),
        ("登陆网站", "请登陆网站首页", True),
    ],
)
def test_rule_does_not_match_across_word_boundary(wrong, text, is_match):
    assert len(HouseRules({wrong: REPLACEMENTS[wrong]}).check(align_text(text), text)) == is_match


@pytest.mark.parametrize(
    ("right_heading", "wrong_heading"),
    [
        ("规范写法", "错误写法"),
        ("建议用词", "禁用词"),
        ("规范词", "不规范词"),
        ("替换词", "原词"),
        ("正確的寫法（必填）", "錯誤的寫法"),
        ("修改后", "修改前"),
        ("preferred", "avoid"),
        ("Correct spelling", "Misspelling"),
    ],
)
def test_header_determines_direction(tmp_path, right_heading, wrong_heading):
    for content in (
        f"{right_heading},{wrong_heading}\n账号,帐号\n",
        f"{wrong_heading},{right_heading}\n帐号,账号\n",
    ):
        assert read_rules(write_rules(tmp_path, content)) == {"帐号": "账号"}


@pytest.mark.parametrize(
    "header",
    ["本报写法,其他写法", "官方,禁用词", "preferred,variant", "错误,改法", "正确,错误,错词"],
)
def test_reject_unknown_header(tmp_path, header):
    with pytest.raises(InputError, match=r"Line 1.*looks like a header.*wrong and right"):
        read_rules(write_rules(tmp_path, f"{header}\n账号,帐号\n"))


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("# 错误,正确\n帐号,账号", {"帐号": "账号"}),
        ("建义,建议", {"建义": "建议"}),
        ("wrong,right\n错悟,错误", {"错悟": "错误"}),
        ("建议,错误,正确\n少用,帐号,账号", {"帐号": "账号"}),
        ("帐号,账号 # 财务用语, 2024", {"帐号": "账号"}),
        ("帐号\t账号＃财务用语", {"帐号": "账号"}),
        (
            'c sharp,C# // language\nno.1,#1\na,"b # c"',
            {"c sharp": "C#", "no.1": "#1", "a": "b # c"},
        ),
    ],
)
def test_distinguish_rules_from_headers_and_comments(tmp_path, content, expected):
    assert read_rules(write_rules(tmp_path, content)) == expected


@pytest.mark.parametrize(
    ("wrong", "right", "matching_texts", "other_texts"),
    [
        ("5%", "百分之五", ["增长5%。", "增长了3，5%的人"], ["增长2.5%", "增长２．５％", "3-5%"]),
        (
            "两千",
            "2000",
            ["约两千人", "人数两千"],
            ["两千五百人", "一万两千人", "兩千萬", "两千零八"],
        ),
        ("十万", "10万", ["奖金十万"], ["数十万人", "二十万"]),
        ("500", "五百", ["共500人。"], ["1,500人", "500,000", "500.5", "500万"]),
        ("百分之五", "5%", ["增长百分之五。"], ["百分之五十", "百分之五点二"]),
        ("惟一", "唯一", ["惟一一个"], []),
        (
            "iphone",
            "iPhone",
            ["an iphone.", "iphone.It is", "1.iphone", "苹果/iphone/ipad", "买iphone。ok"],
            ["见 iphone.jpg", "iphone-15.PNG", "my_iphone", "见 /data/iphone", r"D:\图片\iphone"],
        ),
        ("jpg", "JPG", ["a jpg file"], ["photo.jpg"]),
        ("node.js", "Node.js", ["用 node.js 开发"], []),
        ("帐号", "账号", ["a.帐号", "帐号见list.xlsx"], ["见 帐号.xlsx", "帐号_2024"]),
    ],
)
def test_rule_does_not_match_in_number_or_file_name(wrong, right, matching_texts, other_texts):
    rules, texts = HouseRules({wrong: right}), matching_texts + other_texts
    assert [text for text in texts if rules.check(align_text(text), text)] == matching_texts


def test_reject_reversed_header_in_comment(tmp_path):
    with pytest.raises(InputError, match=r"Line 1.*header in a comment"):
        read_rules(write_rules(tmp_path, "# 正确,错误\n账号,帐号\n"))
