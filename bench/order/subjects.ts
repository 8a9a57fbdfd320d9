/** Subject labels of the Wikispeedia data, each with the words that are given as `--topic`. */
export const SUBJECTS: Record<string, string> = {
  Music: "music composer band song instrument",
  "Science.Biology.Birds": "bird species wings nest",
  "Science.Chemistry": "chemistry chemical element compound",
  Mathematics: "mathematics theorem number geometry",
  IT: "computer software internet programming",
  Religion: "religion god church faith",
  "Science.Biology.Mammals": "mammal species fur prey",
  "Science.Biology.Dinosaurs": "dinosaur fossil cretaceous",
  "Science.Biology.Health_and_medicine": "disease medicine health infection",
  "Science.Biology.Plants": "plant flower leaves tree seed",
  "Science.Physics.Space_Astronomy": "planet star astronomy orbit space",
  "Geography.Geology_and_geophysics": "geology rock volcano mineral",
};
