"""Extending a saved voice's network to more speakers and phones."""

import numpy as np
import torch

from voiceloop.model.base import AcousticModel
from voiceloop.model.registry import create_acoustic_model
from voiceloop.text.inventory import PhoneInventory
from voiceloop.voicefile.archive import VoiceFile
from voiceloop.voicefile.config import VoiceConfig
from voiceloop.voicefile.errors import make_corrupt_voice_error


def create_extended_network(
    base: VoiceFile, voice_config: VoiceConfig, new_embeddings: np.ndarray | None = None
) -> AcousticModel:
    """Return the network of `base`, with a row for each speaker and phone that is new.

    A new phone starts as a mixture of its articulatory neighbours.

    Args:
        base: The voice to extend.
        voice_config: Its speakers and phones start with those of `base`.
        new_embeddings: [new speakers, width]. By default, each gets the mean of the base's.
    """
    arrays = base.get_module_weights("network")
    speakers, phones = arrays["speakers.weight"], arrays["phones.weight"]
    if new_embeddings is None:
        new_count = len(voice_config.speakers) - len(speakers)
        new_embeddings = np.tile(speakers.mean(0), (new_count, 1))
    inventory = PhoneInventory(base.config.phones)
    new_phones = [
        inventory.compute_neighbour_weights(phone) @ phones
        for phone in voice_config.phones[len(phones) :]
    ]
    arrays["speakers.weight"] = np.vstack([speakers, new_embeddings])
    arrays["phones.weight"] = np.vstack([phones, *new_phones])
    network = create_acoustic_model(base.model, voice_config.dimensions)
    try:
        network.load_state_dict({name: torch.tensor(array) for name, array in arrays.items()})
    except RuntimeError:
        cause = "its weights do not have the sizes that it states"
        raise make_corrupt_voice_error(base.source, cause) from None
    return network
