"""Draws the README's screenshot: python -m docs.images.screenshot"""

import asyncio
import re
from pathlib import Path
from tempfile import TemporaryDirectory

import cbr
from tests.tui.user import using


async def main() -> None:
    with TemporaryDirectory() as folder:
        reasoner = cbr.Reasoner.open(cbr.create_demo(Path(folder, "clinic.cbr")))
        async with using(reasoner, (132, 36)) as user:
            await user.type("72 year old woman, non-smoker, no atrial fibrillation, HbA1c 9.1")
            await user.sees("Differs in")
            picture = user.app.export_screenshot(title="cbr demo", simplify=True)
    # The picture must not fetch a font.
    picture = re.sub(r"\s*@font-face \{.*?\}", "", picture, flags=re.DOTALL)
    Path(__file__).with_name("find.svg").write_text(picture, encoding="utf-8")


if __name__ == "__main__":
    asyncio.run(main())
