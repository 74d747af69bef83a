"""Load a bundle for serving: on the CPU, or on each chosen card, with its captures tried."""

from dataclasses import replace

from crossgaze.engine.interface import Device
from crossgaze.engine.runtime.cuda.capture_check import capture_fault
from crossgaze.engine.runtime.cuda.capture_lock import capture_lock
from crossgaze.engine.runtime.model import Model
from crossgaze.errors import DeviceError
from crossgaze_base.bundle import Bundle


def load_model(bundle: Bundle, device: Device) -> Model:
    if device.name == "cpu":
        return Model(bundle, device)
    first, *others = (_on_card(bundle, replace(device, cards=(each,))) for each in device.cards)
    first.on_other_cards = others
    first.batch_size = min(each.batch_size for each in (first, *others))
    return first


def _on_card(bundle: Bundle, device: Device) -> Model:
    with capture_lock.shared():
        try:
            model = Model(bundle, device)
        except MemoryError as error:
            cause = f"GPU {device.card} has no room for {bundle.folder.name} ({error})"
            raise DeviceError(cause) from error
        if model.graph_pool and device.captures and (fault := capture_fault(model)):
            model.graph_pool.stop_capturing(fault)
    return model
