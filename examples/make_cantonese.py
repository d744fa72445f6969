"""Make a CHAT corpus of synthetic Cantonese, on which to try `aphasia train-recognizer`.

Each person is a setting of eSpeak NG's voice. It is far more regular than human speech.

    apt-get install espeak-ng
    python examples/make_cantonese.py OUT
"""

import argparse
import random
import shutil
import subprocess
import sys
import wave
from dataclasses import dataclass
from pathlib import Path

import numpy as np

RATE_HZ, WAV_HEADER_BYTES = 22_050, 44  # eSpeak's
VARIANTS = ("m1", "f1", "m2", "f2", "m3", "f3", "m4", "f4", "m7", "f5")

WORDS = {
    "who": "我 你 佢 我哋 你哋 佢哋 媽媽 爸爸 哥哥 妹妹 老師 醫生 學生 朋友 警察 司機 老闆 同事 "
    "婆婆 叔叔 護士 記者 律師 鄰居",
    "when": "今日 聽日 琴日 今朝 今晚 下午 中午 星期六 星期三 星期五 九月 七月 八月 去年 最近 "
    "成日 有時 春天 冬天 夏天",
    "where": "學校 醫院 公園 公司 屋企 街市 酒樓 機場 海邊 山頂 香港 廣州 九龍 沙田 旺角 書店 "
    "廚房 餐廳 圖書館 超級市場 英國 北京",
    "do": "跑步 游水 唱歌 跳舞 睇書 寫字 煮飯 飲茶 打波 返工 休息 開會 洗衫 掃地 搭船 釣魚 "
    "拍照 溫書 散步 睇戲 等人 種花",
    "handle": "買 賣 攞 搵 借 送 洗 揀 偷 收 放 換 整 搬",
    "thing": "雨傘 電話 報紙 手錶 衫褲 書包 鉛筆 眼鏡 電腦 毛巾 足球 風箏 雪櫃 門匙 禮物 玩具 "
    "地圖 郵票 裙 鞋 杯 碗",
    "food": "蘋果 香蕉 麵包 雞蛋 牛肉 豬肉 白菜 西瓜 雪糕 點心 月餅 叉燒 豆腐 蘿蔔 番茄 菠蘿 "
    "橙 蝦 蟹 粥 鴨 糖",
    "how": "開心 辛苦 緊張 肚餓 舒服 聰明 高興 擔心 忙 凍 熱 瘦 肥 快 慢 乖 窮",
    "very": "好 幾 非常 真係 唔係好 比較",
    "want": "想 要 唔想 鍾意 應該 可以 決定 打算",
    "count": "一 兩 三 四 五 六 七 八 九 十",
    "link": "因為 所以 但係 跟住 如果 不過 其實",
}
SENTENCES = (
    "who when 去 where do",
    "when who 喺 where handle 咗 thing",
    "who want 食 food 同埋 food",
    "who 覺得 very how",
    "who 同 who want 一齊 do",
    "who 喺 where 買 咗 count 斤 food",
    "who 話 where 嘅 food very 好食",
    "who when 冇 handle thing",
)


@dataclass(frozen=True)
class Voice:
    variant: str
    pitch: int
    words_per_minute: int

    def say(self, text: str, rng: random.Random) -> np.ndarray:
        pitch, rate = self.pitch + rng.randint(-6, 6), self.words_per_minute + rng.randint(-12, 12)
        command = ["espeak-ng", "--stdout", f"-vyue+{self.variant}", f"-p{pitch}", f"-s{rate}"]
        wav = subprocess.run(command, input=text.encode(), capture_output=True, check=True).stdout
        return np.frombuffer(wav[WAV_HEADER_BYTES:], np.int16) * rng.uniform(0.4, 0.8)


def compose(rng: random.Random) -> list[tuple[str, str]]:
    """One or two clauses. Each word as CHAT writes it, and as eSpeak is to say it."""
    slots = " link ".join(rng.choices(SENTENCES, k=rng.randint(1, 2))).split()
    words = []
    for slot in slots:
        if rng.random() < 0.02:
            words.append(("&-啊", "，啊，"))
        word = rng.choice(WORDS.get(slot, slot).split())
        words.append((word, word))
    if rng.random() < 0.04:
        words.append(("&=laughs", "，哈哈哈"))
    return words


def write_person(folder: Path, number: int, seconds: float) -> None:
    name, rng = f"yue{number:02d}", random.Random(number)
    variant = VARIANTS[(number - 1) % len(VARIANTS)]
    voice = Voice(variant, rng.randint(35, 65), rng.randint(135, 185))
    sex = "male" if variant.startswith("m") else "female"
    lines = [
        *("@UTF8", "@Begin", "@Languages:\tyue", "@Participants:\tPAR Participant"),
        f"@ID:\tyue|Synthetic|PAR||{sex}|control||Participant|||",
        f"@Media:\t{name}, audio",
        "@Comment:\tSynthetic speech from eSpeak NG.",
    ]
    pieces, samples = [], 0
    while samples < seconds * RATE_HZ:
        written, said = zip(*compose(rng), strict=True)
        lead, gap = (np.zeros(round(rng.uniform(0.1, 0.3) * RATE_HZ)) for _ in range(2))
        speech = np.concatenate([lead, voice.say(" ".join(said), rng)])
        start_ms, end_ms = (n * 1000 // RATE_HZ for n in (samples, samples + len(speech)))
        lines.append(f"*PAR:\t{' '.join(written)} . \x15{start_ms}_{end_ms}\x15")
        pieces += [speech, gap]
        samples += len(speech) + len(gap)
    # No microphone gives digital silence.
    audio = np.concatenate(pieces) + np.random.default_rng(number).normal(0, 20, samples)
    with wave.open(str(folder / f"{name}.wav"), "wb") as file:
        file.setparams((1, 2, RATE_HZ, 0, "NONE", ""))
        file.writeframes(audio.astype("<i2").tobytes())
    text = "\n".join([*lines, "@End", ""])
    (folder / f"{name}.cha").write_text(text, encoding="utf-8", newline="\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("out", type=Path, help="a new or empty folder")
    parser.add_argument("--people", type=int, default=10)
    parser.add_argument("--minutes", type=float, default=25, help="of all people together")
    arguments = parser.parse_args()
    if arguments.people < 1 or not arguments.minutes > 0:
        parser.error("--people and --minutes must be above 0")
    if arguments.out.is_file() or any(arguments.out.glob("*")):
        parser.error(f"{arguments.out} is not an empty folder")
    if not shutil.which("espeak-ng"):
        sys.exit("espeak-ng is not installed: run apt-get install espeak-ng")
    arguments.out.mkdir(parents=True, exist_ok=True)
    for number in range(1, arguments.people + 1):
        write_person(arguments.out, number, 60 * arguments.minutes / arguments.people)


if __name__ == "__main__":
    main()
