AllCops:
  TargetRubyVersion: 2.7
  NewCops: enable
  SuggestExtensions: false
  Include:
    - providers/sketchup/**/*.rb
  Exclude:
    - target/**/*

# Geometry has many operands to a line, and a class here is a file of at most a few hundred lines.
Metrics/AbcSize:
  Max: 32
Metrics/ClassLength:
  Max: 160
Metrics/CyclomaticComplexity:
  Max: 10
Metrics/MethodLength:
  Max: 15
Metrics/ModuleLength:
  Max: 160
Metrics/PerceivedComplexity:
  Max: 11

# The vendor's name.
Naming/PredicateName:
  AllowedMethods: [is_pro?]
# The double reads the files that it wrote.
Security/MarshalLoad:
  Exclude: [providers/sketchup/tests/double/application.rb]
