"""Drives the terminal UI as its user would, and reads the screen."""

import asyncio
from contextlib import asynccontextmanager

from textual.events import Paste

from tui.app import CaseApp


class User:
    def __init__(self, app, pilot):
        self.app, self.pilot = app, pilot

    @property
    def screen(self):
        strips = self.app.screen._compositor.render_strips()
        return "\n".join(strip.text.rstrip() for strip in strips) + "\n"

    @property
    def is_busy(self):
        return any(worker._thread_worker and not worker.is_finished for worker in self.app.workers)

    async def settle(self):
        """Wait until work, and the work that its results start, has ended."""
        for _ in range(2):
            await self.pilot.pause(0.01)
            while self.is_busy:
                await self.pilot.pause(0.01)

    async def press(self, *keys):
        for key in keys:
            await self.pilot.press(key)
            await self.settle()

    async def type(self, text):
        self.app.post_message(Paste(text))
        await self.settle()

    async def confirm(self):
        await self.pilot.click("#ok")
        await self.settle()

    async def steady_screen(self):
        """The screen, once the status line and the footer have caught up."""
        last = None
        while last != self.screen or self.is_busy:
            last = self.screen
            await self.pilot.pause(0.25)
        return last

    async def sees(self, words):
        """Wait for words to show, however their lines are broken."""
        for _ in range(400):
            if words in " ".join(self.screen.split()):
                return
            await asyncio.sleep(0.05)
        raise AssertionError(f"{words!r} is not on the screen:\n{self.screen}")


@asynccontextmanager
async def using(reasoner, size=(80, 24), values=None, notifications=True):
    app = CaseApp(reasoner, values)
    app.animation_level = "none"
    async with app.run_test(size=size, notifications=notifications) as pilot:
        user = User(app, pilot)
        await user.settle()
        yield user
        await user.settle()
