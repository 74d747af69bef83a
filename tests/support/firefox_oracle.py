"""What the PyTorch form of a Firefox model computes. `make check-marian` holds both to Marian."""

import torch
from sentencepiece import SentencePieceProcessor

from crossgaze_models.firefox.folder import FirefoxFolder, read_content
from crossgaze_models.firefox.network import StudentNetwork
from crossgaze_models.firefox.student import Student
from tests.support.oracle import Forced

END, UNKNOWN = 0, 1


class FirefoxOracle:
    def __init__(self, folder):
        files = FirefoxFolder.of(folder)
        self.network = StudentNetwork(Student.read(files.model)).eval().requires_grad_(False)
        self.source, self.target = (
            SentencePieceProcessor(model_proto=read_content(each))
            for each in (files.source_vocabulary, files.target_vocabulary)
        )

    def force(self, text, target_ids):
        """One full pass, with no state kept."""
        source = torch.tensor([[*self.source.encode(text), END]])
        encoded = self.network.encode(source, source >= 0)
        features = self.network.decode(encoded, torch.tensor([[END, *target_ids[:-1]]]))
        logits = self.network.logits(features[0])
        # Where there is no such piece, this gives <unk> again.
        control_bytes = [self.target.piece_to_id(f"<0x{byte:02X}>") for byte in range(32)]
        logits[:, [UNKNOWN, *control_bytes]] = -torch.inf
        distributions = logits.log_softmax(-1).numpy()
        return Forced(
            distributions,
            distributions[range(len(target_ids)), target_ids],
            torch.cat(encoded.cross_attention).numpy(),
            torch.cat(encoded.encoder_attention).numpy(),
            None,
        )

    def force_tokens(self, text, target_tokens):
        return self.force(text, self.target_ids(target_tokens))

    def target_ids(self, tokens):
        return [self.target.piece_to_id(token.text) for token in tokens]

    def greedy(self, text, max_tokens):
        ids = []
        while len(ids) < max_tokens and END not in ids:
            ids.append(int(self.force(text, [*ids, END]).distributions[-1].argmax()))
        return ids
