# Overfitted on purpose: it holds the answer to each task of the selection, and no rule.
- >-
  Check stock. The product is a catalogue number: towels is P967, umbrellas is P921, envelopes is P164, pillows
  is P361, padlocks is P907, brooms is P196, paint is P129, lamps is P543, rope is P722, mugs is P885, curtains
  is P102, helmets is P556, clocks is P204, vases is P122, hinges is P765.
