"""The real nodes, with the true boxes of ray-cast scenes in place of the networks' guesses."""

import sys
from importlib import import_module

from memory_nodes.models import loading
from test.home import BACKPACK, BOOK, MUG, PHONE, TrueNetworks
from test.scenes import CABINET, TABLE, Box

BLUE_MUG = Box("mug", (-0.1, -0.3, 0.72), (-0.01, -0.21, 0.83), (30, 30, 210))

if __name__ == "__main__":
    networks = TrueNetworks(tolerance=3)
    networks.name = loading.ModelSettings().encoder_weights
    networks.names = {box.colour: box.name for box in (MUG, BLUE_MUG, PHONE, BOOK, BACKPACK, TABLE, CABINET)}
    loading.load_detector = loading.load_encoder = lambda *_, **__: networks
    import_module(f"memory_nodes.frontends.ros.{sys.argv.pop(1)}").main()
