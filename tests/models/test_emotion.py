import importlib.util
import os
from importlib.resources import files

import pytest

from stores import run, stored
from streams import posts
from tingchao.core.batch import Batch
from tingchao.core.emotions import TONE_OF
from tingchao.errors import InputError
from tingchao.models.annotators import Emotions
from tingchao.models.emotion.hugging_face import HuggingFaceClassifier
from tingchao.models.emotion.network import FILE, fitted_network
from tingchao.text.promotion import mark_of

needs_transformers = pytest.mark.skipif(
    not importlib.util.find_spec("transformers") and not os.environ.get("CI"), reason="needs the transformers extra"
)


def judged(*texts):
    batch = Batch.of(posts(texts))
    batch = batch.with_columns(**Emotions(fitted_network()).annotate(batch))
    return list(zip(batch["emotion"], batch["tone"], strict=True))


@pytest.mark.parametrize(
    ("text", "tone"),
    [
        ("太恶心了，这种黑心商家就该关门", "negative"),
        ("今天拿到录取通知书，太开心了", "positive"),
        ("据云澜晚报报道，3号线柳湾站因积水暂停运营，事故原因正在调查。", "neutral"),
        ("收到了[怒][怒]", "negative"),
        ("收到了[爱你][鼓掌]", "positive"),
        ("#黑心商家太恶心#这家店的面真好吃，太喜欢了", "positive"),
        ("太好了，真替你高兴//@北窗:气死我了，垃圾公司真恶心", "positive"),
        ("转发微博", None),
        ("#云澜地铁停运#", None),
        ("What a terrible day this has been", None),
        ("今日はとても悲しいです", None),
    ],
)
def test_tone_is_that_of_the_writers_own_words(text, tone):
    ((emotion, found),) = judged(text)
    assert found == tone == TONE_OF.get(emotion)


def test_model_is_at_most_ten_megabytes():
    assert len(files("tingchao.models.emotion").joinpath(FILE).read_bytes()) <= 10_000_000


@pytest.mark.parametrize(
    ("text", "mark"),
    [
        ("#云澜地铁停运#雨伞包邮，限时特价，快来下单", "advert"),
        ("#云澜地铁停运##海鸥队夺得冠军##茶小屿使用过期原料#今天吃什么", "stuffed"),
        ("#云澜地铁停运##云澜地铁恢复运营##云澜地铁公开道歉#终于通车了", None),
        ("有市民反映，商家以包邮、限时特价为名诱导下单", None),
    ],
)
def test_adverts_and_stuffed_posts_are_marked(text, mark):
    assert mark_of(text) == mark


@pytest.fixture
def classifier_folder(tmp_path):
    """A tiny BERT that always chooses its second label."""
    import torch
    from transformers import BertConfig, BertForSequenceClassification, BertTokenizer

    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "好"]
    shape = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 8}
    model = BertForSequenceClassification(BertConfig(vocab_size=len(words), **shape))
    model.classifier.bias.data = torch.tensor([0.0, 9.0])
    model.save_pretrained(tmp_path / "model")
    BertTokenizer(vocab={word: number for number, word in enumerate(words)}).save_pretrained(tmp_path / "model")
    return str(tmp_path / "model")


@pytest.mark.slow
@needs_transformers
def test_any_classifier_can_judge_instead(tmp_path, classifier_folder):
    with pytest.raises(InputError, match=r"LABEL_0, LABEL_1.*--emotion-labels"):
        HuggingFaceClassifier(classifier_folder, None)
    chosen = {"emotion_model": classifier_folder, "emotion_labels": "positive,negative"}
    run(tmp_path / "data", posts(["太开心了", "好" * 3000, "转发微博"]), encoder="none", **chosen)
    found = [(post["emotion"], post["tone"]) for post in stored(tmp_path / "data")["posts"]]
    assert found == [(None, "negative"), (None, "negative"), (None, None)]
