"""Models of each kind, as their users export them: small and random, or with their published weights."""

from dataclasses import dataclass, field

import transformers as hf
from torch.export import Dim

import torch

DYNAMIC = Dim.DYNAMIC


@dataclass
class Case:
    model: torch.nn.Module
    inputs: list[dict]
    """Keyword arguments. The first are the example, and the others have other sizes."""
    dynamic_shapes: dict
    grows: str = ""
    """The input to which greedy decoding appends."""
    fixed: dict = field(default_factory=dict)

    def export(self):
        shapes = self.dynamic_shapes | dict.fromkeys(self.fixed)
        return torch.export.export(self.model, (), self.inputs[0] | self.fixed, dynamic_shapes=shapes)

    def expected(self, inputs):
        with torch.no_grad():
            return torch.utils._pytree.tree_leaves(self.model(**inputs, **self.fixed))


def make(kind, name, real, **small):
    torch.manual_seed(0)
    if real:
        return kind.from_pretrained(name, dtype=torch.float32).eval()
    return kind(kind.config_class(**small)).eval()


def tokens(*shape):
    return torch.randint(3, 90, shape)


BLOCKS = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 4, "intermediate_size": 24}


def resnet(real):
    small = {"embedding_size": 8, "hidden_sizes": [8, 16], "depths": [1, 1]}
    model = make(hf.ResNetForImageClassification, "microsoft/resnet-50", real, **small)
    shapes = [(2, 3, 224, 224), (1, 3, 160, 200), (3, 3, 97, 128)]
    images = [{"pixel_values": torch.randn(shape)} for shape in shapes]
    return Case(model, images, {"pixel_values": {0: DYNAMIC, 2: DYNAMIC, 3: DYNAMIC}})


def vit(real):
    model = make(hf.ViTForImageClassification, "google/vit-base-patch16-224", real, **BLOCKS)
    images = [{"pixel_values": torch.randn(batch, 3, 224, 224)} for batch in (2, 1, 3)]
    return Case(model, images, {"pixel_values": {0: DYNAMIC}})


def minilm(real):
    model = make(hf.BertModel, "sentence-transformers/all-MiniLM-L6-v2", real, vocab_size=99, **BLOCKS)

    def sentences(lengths):
        mask = torch.arange(max(lengths)) < torch.tensor(lengths)[:, None]
        return {"input_ids": tokens(*mask.shape), "attention_mask": mask.long()}

    inputs = [sentences(lengths) for lengths in ([7, 7], [12], [20, 4, 11], [9, 9, 9], [5, 2])]
    return Case(model, inputs, {name: {0: DYNAMIC, 1: DYNAMIC} for name in inputs[0]})


def t5(real):
    small = {"vocab_size": 99, "d_model": 16, "d_kv": 4, "d_ff": 24, "num_layers": 1, "num_heads": 4}
    model = make(hf.T5ForConditionalGeneration, "google-t5/t5-small", real, **small)
    inputs = [
        {"input_ids": tokens(batch, source), "decoder_input_ids": tokens(batch, target)}
        for batch, source, target in [(2, 7, 4), (1, 13, 1), (3, 30, 9)]
    ]
    shapes = {name: {0: DYNAMIC, 1: DYNAMIC} for name in inputs[0]}
    return Case(model, inputs, shapes, "decoder_input_ids", {"use_cache": False})


def whisper(real):
    small = {"vocab_size": 99, "d_model": 16, "max_source_positions": 20, "pad_token_id": 0}
    for half in "encoder", "decoder":
        small |= {f"{half}_layers": 1, f"{half}_attention_heads": 4, f"{half}_ffn_dim": 24}
    model = make(hf.WhisperForConditionalGeneration, "openai/whisper-tiny", real, **small)
    frames = 2 * model.config.max_source_positions
    inputs = [
        {"input_features": torch.randn(batch, 80, frames), "decoder_input_ids": tokens(batch, length)}
        for batch, length in [(2, 4), (1, 1), (3, 9)]
    ]
    shapes = {"input_features": {0: DYNAMIC}, "decoder_input_ids": {0: DYNAMIC, 1: DYNAMIC}}
    return Case(model, inputs, shapes, "decoder_input_ids", {"use_cache": False})


def smollm(real):
    small = {"vocab_size": 99, "num_key_value_heads": 2, "tie_word_embeddings": True, **BLOCKS}
    model = make(hf.LlamaForCausalLM, "HuggingFaceTB/SmolLM2-135M-Instruct", real, **small)
    inputs = [{"input_ids": tokens(*shape)} for shape in [(2, 7), (1, 1), (3, 19)]]
    return Case(model, inputs, {"input_ids": {0: DYNAMIC, 1: DYNAMIC}}, "input_ids", {"use_cache": False})


KINDS = [resnet, vit, minilm, t5, whisper, smollm]
