"""Explore a Habitat scene, ask where something is, and walk there.

python examples/habitat_loop.py apartment.glb "where is the sofa?" --memory apartment.db
"""

import argparse
import math
import sys
from pathlib import Path

import habitat_sim
import numpy as np

from memory_nodes import HabitatSource, SpatialMemory, SpatialMemoryError
from memory_nodes.geometry.arrays import Array

TURN_DEG = 30
ARRIVED_M = 0.3


def simulator(scene: Path, seed: int, gpu: int) -> habitat_sim.Simulator:
    """An agent with an RGB-D camera that looks a little down, at a random place in the scene."""
    agent = habitat_sim.AgentConfiguration()
    for action in ("turn_left", "turn_right"):
        agent.action_space[action].actuation.amount = TURN_DEG
    for name, kind in (("rgb", habitat_sim.SensorType.COLOR), ("depth", habitat_sim.SensorType.DEPTH)):
        sensor = habitat_sim.CameraSensorSpec()
        sensor.uuid, sensor.sensor_type, sensor.resolution, sensor.hfov = name, kind, [480, 640], 79
        sensor.position, sensor.orientation = [0.0, 1.3, 0.0], [math.radians(-20), 0.0, 0.0]
        agent.sensor_specifications.append(sensor)
    backend = habitat_sim.SimulatorConfiguration()
    backend.scene_id, backend.random_seed, backend.gpu_device_id = str(scene), seed, gpu
    backend.navmesh_settings = habitat_sim.NavMeshSettings()
    sim = habitat_sim.Simulator(habitat_sim.Configuration(backend, [agent]))
    sim.initialize_agent(0, habitat_sim.AgentState(random_place(sim)))
    return sim


def floor(sim: habitat_sim.Simulator) -> int:
    """The largest island of the navigation mesh. Table tops are islands too."""
    return max(range(sim.pathfinder.num_islands), key=sim.pathfinder.island_area)


def random_place(sim: habitat_sim.Simulator) -> Array:
    """A point on the floor, in Habitat's world."""
    return np.array(sim.pathfinder.get_random_navigable_point(island_index=floor(sim)))


def route(sim: habitat_sim.Simulator, target: Array) -> list[str]:
    """The actions that take the agent as near to a point of Habitat's world as it can walk."""
    goal = sim.pathfinder.snap_point(target, floor(sim))
    return [action for action in sim.make_greedy_follower(goal_radius=ARRIVED_M).find_path(goal) if action]


def run(sim: habitat_sim.Simulator, memory: SpatialMemory, question: str, places: int) -> None:
    """Look around at some random places, then go to the answer."""
    source = HabitatSource(sim, memory.settings)

    def act(actions: list[str]) -> None:
        for action in actions:
            for frame in source.frames(sim.step(action)):
                memory.observe(frame)

    for place in range(places):
        if place:
            act(route(sim, random_place(sim)))
        act(["turn_left"] * (360 // TURN_DEG))
        print(f"Place {place + 1} of {places}: {len(memory.objects())} objects are known.")

    answer = memory.ask(question)
    print(answer.text)
    if answer.status == "answered":
        target = source.to_habitat(answer.matches[0].position)
        act(route(sim, target))
        x, _, z = target - sim.get_agent(0).get_state().position
        print(f"The agent stopped {np.hypot(x, z):.1f} m from it.")


def main() -> None:
    """Run the loop on the command line's scene."""
    parser = argparse.ArgumentParser(description="Explore a Habitat scene, ask where something is, and walk there.")
    parser.add_argument("scene", type=Path, help="a scene file, such as a .glb")
    parser.add_argument("question")
    parser.add_argument("--memory", type=Path, required=True, help="the memory file, created or extended")
    parser.add_argument("--places", type=int, default=4, help="how many places to look around at")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--gpu", type=int, default=-1, help="the CUDA device that renders; -1 is EGL's first device")
    options = parser.parse_args()
    if not options.scene.is_file():
        parser.error(f"{options.scene} is not a file.")
    try:
        with (
            simulator(options.scene, options.seed, options.gpu) as sim,
            SpatialMemory(options.memory, write=True) as memory,
        ):
            run(sim, memory, options.question, options.places)
    except SpatialMemoryError as error:
        sys.exit(str(error))
    except habitat_sim.errors.GreedyFollowerError:
        sys.exit("Habitat found no way to the next place. Try another --seed.")


if __name__ == "__main__":
    main()
