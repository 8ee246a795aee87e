# One thing that the perception node found in one picture. Points are in the picture's optical frame.
sensor_msgs/RegionOfInterest box  # In pixels.
string[] words  # The likeliest words, best first.
float64[] probabilities  # From 0 to 1, one for each word.
string role  # Of the first word, such as "thing" or "furniture".
float64 strength  # From 0 to below 1: that the box holds one whole thing.
float32[] embedding  # Unit vector of the crop.
float32[] palette  # Unit vector of its colours.
float32[] points  # x, y and z of each point on it, in metres.
float32[] sample_points  # x, y and z of each sample by which it is checked later, in metres.
uint8[] sample_colours  # Red, green and blue of each sample, from 0 to 255.
uint8[] sample_kinds  # For each sample: 0 beside the thing, 1 flat, 2 raised, 3 with guessed depth.
sensor_msgs/Image mask  # mono8, 0 or 255: a coarse grid over the box.
