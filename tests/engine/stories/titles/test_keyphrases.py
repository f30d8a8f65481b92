"""Tests the titles of key phrases, with the real text model."""

import re

import pytest

from nextcut_engine.runtime.task import Task
from nextcut_engine.stories.titles.keyphrases import KeyphraseTitler
from nextcut_engine.stories.titles.vocabulary import build_vocabulary

pytestmark = pytest.mark.slow

SALARY = (
    "Also, ähm, heute geht es halt um die Gehaltsverhandlung. Vor der Gehaltsverhandlung solltest "
    "du eigentlich deinen Marktwert kennen. Und wenn der Chef nein sagt, dann frag einfach nach "
    "Remote Work. Remote Work ist quasi auch Geld wert, genau."
)
# A story, its subject, and words that its title must not have.
STORIES = [
    (SALARY, "gehaltsverhandlung", "ähm halt eigentlich quasi die"),
    (re.sub("[.,]", "", SALARY).lower(), "gehaltsverhandlung", "ähm halt eigentlich quasi die"),
    (
        "So, um, today I basically want to talk about solar panels. You know, solar panels are "
        "really cheap now. And, like, the battery costs more than the solar panels do.",
        "solar panels",
        "um basically like really the",
    ),
    (
        "那我们今天其实想聊一聊原生家庭这个话题。就是很多人觉得原生家庭会影响你的亲密关系。"
        "然后我在亲密关系里面就特别没有安全感。后来才发现这个其实跟原生家庭有关系。",
        "原生家庭",
        "其实 然后 这个 里面",
    ),
    (
        "Bueno, pues hoy vamos a hablar de la masa madre. La masa madre no es más que harina y "
        "agua. Entonces, eh, cada mañana alimentas tu masa madre y ya está.",
        "masa madre",
        "bueno pues eh la",
    ),
    (
        "Вот, сегодня мы поговорим про солнечные панели. Я, короче, поставил солнечные панели "
        "на крышу. И, в общем, самое дорогое тут вообще аккумулятор.",
        "солнечные панели",
        "вот короче вообще",
    ),
    (
        "えっと、今日はですね、味噌ラーメンの作り方を紹介したいと思います。"
        "それで、味噌ラーメンには太い麺がよく合います。まあ、味噌ラーメンの完成です。",
        "味噌ラーメン",
        "えっと えっ まあ 味噌ラーメンの 味噌ラーメンに",
    ),
    (
        "자, 오늘은 전세 대출에 대해서 이야기해 볼게요. 그래서 전세 대출을 받을 때는 금리를 꼭 "
        "비교하셔야 돼요. 사실 저도 전세 대출이 너무 어려웠어요.",
        "전세 대출",
        "그래서 사실 대출에 대출을 대출이",
    ),
    (
        "วันนี้เราจะมาคุยเรื่องภาษีกันนะครับ ภาษีเป็นเรื่องที่ทุกคนต้องรู้ แล้วเราจะลดภาษีได้ยังไงครับ",
        "ภาษี",
        "ครับ นะครับ วันนี้",
    ),
    (
        "तो आज हम जैविक खेती के बारे में बात करेंगे। जैविक खेती में मतलब हम कोई केमिकल नहीं डालते हैं।",
        "जैविक खेती",
        "तो में मतलब",
    ),
    (
        "طيب، اليوم سوف نتكلم عن الذكاء الاصطناعي. يعني الذكاء الاصطناعي موجود الآن في كل مكان.",
        "الذكاء الاصطناعي",
        "طيب يعني في",
    ),
]


def titler_of(store, text):
    texts = re.split(r"(?<=[.\u0964])\s|(?<=\u3002)(?=.)", text)
    return KeyphraseTitler(build_vocabulary(store, texts, Task())), range(len(texts))


@pytest.mark.parametrize(("text", "subject", "unwanted"), STORIES, ids=range(len(STORIES)))
def test_a_title_names_the_subject_in_the_storys_own_words(store, text, subject, unwanted):
    titler, rows = titler_of(store, text)
    title = titler.title(rows).lower()
    phrases = re.split("[,\u060c] |\u3001", title)
    assert subject in title
    assert len(title) <= 60
    assert len(phrases) <= 3
    assert all(phrase in text.lower() for phrase in phrases)
    assert not set(unwanted.split()) & {word for phrase in phrases for word in phrase.split()}


def test_a_title_differs_from_those_that_are_taken(store):
    titler, rows = titler_of(store, SALARY)
    taken = [titler.title(rows)]
    assert titler.title(rows, taken) not in ["", *taken]


def test_a_title_has_only_words_of_its_own_story_and_none_twice(store):
    titler, rows = titler_of(store, f"Ein Bug ist ein Bug. Bugs nerven, und Bugs kosten. {SALARY}")
    assert titler.title(range(2)).count("Bug") == 1
    assert "Bug" not in titler.title(rows[2:])
    assert titler.title(range(0)) == ""


@pytest.mark.parametrize("text", ["", "... ?", "[music]", "Yeah, so, you know. And that is it."])
def test_a_story_without_a_subject_has_no_title(store, text):
    titler, rows = titler_of(store, text)
    assert titler.title(rows) == ""
