"""Asks the model on a check's behalf: inside the budget, and with at most one retry."""

import time
from collections.abc import Callable
from dataclasses import dataclass

from heartbeat.core import budget
from heartbeat.core.deadline import Deadline
from heartbeat.core.errors import ModelError, OverBudgetError, UnusableReplyError
from heartbeat.core.ports import Finding, Model, Question
from heartbeat.core.state import Spend
from heartbeat.core.transitions import ModelUse

SHORTEST_PAUSE = 0.5
LONGEST_PAUSE = 2


@dataclass(frozen=True)
class Meter:
    model: Model
    reserve: Callable[[float], bool]  # Charges dollars in the store, if they fit under the cap.
    use: ModelUse
    deadline: Deadline

    def judge(self, question: Question) -> list[Finding]:
        # Short of the check's deadline, so that the rules' findings outlive a hung model.
        limit = self.deadline.at_most(self.deadline.remaining * 0.8)
        try:
            return self._ask(question, limit)
        except ModelError as error:
            if error.retry_after is None:
                raise
            pause = max(error.retry_after, SHORTEST_PAUSE)
            if pause > min(LONGEST_PAUSE, limit.remaining / 2):
                raise
        time.sleep(pause)
        return self._ask(question, limit)

    def _ask(self, question: Question, limit: Deadline) -> list[Finding]:
        worst = self.model.worst_cost(question)
        if not self.reserve(worst):
            self.use.over_budget = True
            raise OverBudgetError
        # Until the service says otherwise, the call cost the most that it could.
        before = budget.add(self.use.spend, Spend(calls=1))
        self.use.reserved_usd += worst
        self.use.spend = budget.add(before, Spend(usd=worst))
        try:
            answer = self.model.ask(question, limit)
        except ModelError as error:
            if not error.may_be_billed:
                self.use.spend = before
            raise
        if answer.spend:
            self.use.spend = budget.add(before, answer.spend)
        if isinstance(answer.verdict, UnusableReplyError):
            raise answer.verdict
        return answer.verdict
