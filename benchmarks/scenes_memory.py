"""Print the peak memory of `Scenes-v0` while it generates 50,000 scenes."""

import resource

import gymnasium

if __name__ == "__main__":
    env = gymnasium.make("praxeme:praxeme/Scenes-v0")
    env.reset(seed=0)
    print("| Scenes | Peak MB |\n|---|---|")
    for scene_count in range(1, 50_001):
        env.reset()
        if scene_count in (1000, 10_000, 25_000, 50_000):
            peak_megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
            print(f"| {scene_count:,} | {peak_megabytes:.1f} |")
