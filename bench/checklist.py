"""The same month with a five-line checklist that reads the mail through a tool."""

from bench.generated.life import FOUR_CHECKS
from bench.harness.figures import Figure, Result, none
from bench.harness.lab import Lab
from bench.harness.replay import MONTH, Bill, replay


def run(lab: Lab) -> Result:
    month = replay(lab, MONTH, FOUR_CHECKS | {"checklist": {"every": "30m"}})
    own = Bill([call for call in month.bill.calls if "tools" in call.request])
    return Result(
        [
            Figure("The checklist's model calls", f"{len(own.calls):,}"),
            Figure("Its tokens in, out", f"{own.input_tokens:,}, {own.output_tokens:,}"),
            Figure("Its cost", f"${own.usd:.2f}"),
            Figure("Cost of all five checks", f"${month.bill.usd:.2f}"),
            none("Repeated reports of a mail", month.repeated_mail),
            none("Failed ticks", month.failed_ticks),
        ]
    )
