"""A target that a preset describes: other people's software, kept from the user's things."""

from msgspec.structs import replace

from turnproof.connection import Launch
from turnproof.process.sealing import can_seal
from turnproof.target import Say, Target
from turnproof.targets.preset import Preset
from turnproof_reports.evidence import Isolation


class SealedTarget(Target):
    call_limit_s = 60.0  # it may take long to start

    def prepare(self, say: Say) -> Launch:
        preset = self._preset
        return replace(
            super().prepare(say),
            is_sealed=preset.network == "loopback" and can_seal(),
            is_greeted_once=True,
            serves_several_cases="conversations" in preset.capabilities and not preset.fresh,
        )

    def isolation(self, launch: Launch) -> tuple[Isolation, ...]:
        always: tuple[Isolation, ...] = ("scratch-home", "clean-environment")
        return (*always, "loopback-alone") if launch.is_sealed else always

    @property
    def _preset(self) -> Preset:
        raise NotImplementedError
