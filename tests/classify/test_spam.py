import pytest

from newsbayes import Classifier
from newsbayes.training.recipes.spam.written import read_messages


@pytest.fixture(scope="module")
def classifier():
    return Classifier("spam")


@pytest.mark.parametrize(
    ("text", "expected_label"),
    [
        ("尊敬的客户，本店全场五折，进店即送好礼，详询13800138000", "spam"),
        ("我公司可代开各类发票，点数优惠，联系人王经理", "spam"),
        ("WINNER! Claim your free prize now, call 09061701461", "spam"),
        ("我今晚加班，你们先吃饭吧", "ham"),
        ("王老师您好，孩子今天发烧，请假一天。", "ham"),
        ("新年快乐，祝您身体健康！", "ham"),
        ("国内油价今晚下调", "ham"),
        ("【某某出行】482913（登录验证码，请完成验证），如非本人操作请忽略", "ham"),
        ("您的快递已由本人签收，感谢使用，如有问题请致电950000", "ham"),
        ("张总，报价单见附件，请您过目，有问题随时沟通。", "ham"),
        ("Ok, see you at the station later", "ham"),
        ("张先生您好，请于周三下午2点到我司参加面试，联系电话010-88886666", "ham"),
        ("尊敬的住户，您六月份的水电费共计215元，请于本月25日前缴清。", "ham"),
        ("尊敬的李教授，诚邀您出席本月20日举行的学术年会，敬请回复。", "ham"),
        ("想要月入过万吗？加我微信带你赚钱", "spam"),
    ],
)
def test_spam_model_labels_message(client, text, expected_label):
    response = client.post("/classify", json={"text": text, "model": "spam"})
    assert response.json()["label"] == expected_label
    assert all(text not in example.text for example in read_messages("train"))


def test_real_and_masked_digits_give_same_result(classifier):
    real_result = classifier.classify("满300减4.5元，电话13800138000")
    assert real_result == classifier.classify("满xxx减x.x元，电话xxxxxxxxxxx")


@pytest.mark.parametrize(
    ("label", "min_rate", "max_rate"), [("ham", 0, 0.02), ("spam", 0.7, 1)], ids=["ham", "spam"]
)
def test_flag_rate_on_heldout_messages(classifier, label, min_rate, max_rate):
    texts = [example.text for example in read_messages("heldout") if example.label == label]
    flagged_count = sum(classifier.classify(text).label == "spam" for text in texts)
    assert min_rate <= flagged_count / len(texts) <= max_rate


def extract_trigrams(text):
    return set(zip(text, text[1:], text[2:], strict=False))


def test_heldout_messages_are_not_near_duplicates_of_training_messages():
    training_trigrams = [extract_trigrams(example.text) for example in read_messages("train")]
    for example in read_messages("heldout"):
        trigrams = extract_trigrams(example.text)
        shared_count = max(len(trigrams & other) for other in training_trigrams)
        assert shared_count / len(trigrams) < 0.6, example.text
