# frozen_string_literal: true

require 'sketchup'
require 'extensions'

# Lets the semloop engine on this computer work in the open model.
module Semloop
  EXTENSION = SketchupExtension.new('semloop', File.join('semloop', 'main'))
  EXTENSION.description = 'Lets the semloop engine on this computer work in the open model.'
  Sketchup.register_extension(EXTENSION, true)
end
