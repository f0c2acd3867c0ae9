"""An event that guards a reused buffer is recorded only when it is created, so the third gather overtakes a sort."""
import torch
from twin import STALL, main

SIDE = torch.cuda.Stream()


class Ranker:
    def __init__(self, records_every_step: bool) -> None:
        self.records_every_step = records_every_step
        self.candidates = torch.zeros(256, 1024, device="cuda", dtype=torch.float16)
        self.consumed: torch.cuda.Event | None = None

    def gather(self, table: torch.Tensor, rows: torch.Tensor) -> None:
        if self.consumed is not None:
            self.consumed.wait()
        torch.index_select(table, 0, rows, out=self.candidates)  # LATER

    def rank(self) -> torch.Tensor:
        SIDE.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(SIDE):
            torch.cuda._sleep(STALL // 2)
            ranked, _ = torch.sort(self.candidates, dim=1)  # EARLIER
        if self.consumed is None or self.records_every_step:
            self.consumed = SIDE.record_event(self.consumed)
        return ranked


def case(good: bool) -> bool:
    table = torch.randn(768, 1024, device="cuda", dtype=torch.float16)
    requests = torch.arange(768, device="cuda").chunk(3)
    ranker, answers = Ranker(good), []
    for rows in requests:
        ranker.gather(table, rows)
        answers.append(ranker.rank())
    torch.cuda.synchronize()
    return torch.equal(torch.cat(answers), table.sort(dim=1).values)


main(case)
