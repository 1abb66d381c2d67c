# frozen_string_literal: true

require 'json'
require_relative 'host'
require_relative 'listener'

# Starts the bridge when SketchUp loads the extension.
module Semloop
  TICK_SECONDS = 0.05
  FIRST_RELEASE = 22

  # `semloop host install` writes the path beside this file. An RBZ has none, so that it is the same for everyone.
  def self.address_file
    settings = File.join(own_folder, 'settings.json')
    return JSON.parse(File.read(settings, encoding: 'UTF-8')).fetch('address_file') if File.exist?(settings)

    File.join(data_folder, 'live', 'sketchup.json')
  end

  def self.data_folder
    return ENV.fetch('SEMLOOP_HOME') unless ENV.fetch('SEMLOOP_HOME', '').empty?
    return File.join(ENV.fetch('LOCALAPPDATA'), 'semloop') if Sketchup.platform == :platform_win

    File.join(Dir.home, 'Library', 'Application Support', 'semloop')
  end

  def self.start
    return warn('semloop needs SketchUp 2022 or later.') if Sketchup.version.to_i < FIRST_RELEASE

    address = address_file
    listener = Listener.new(Host.new(File.join(File.dirname(address), 'sketchup')), address)
    UI.start_timer(TICK_SECONDS, true) { listener.poll }
    at_exit { listener.close }
  end

  start
end
