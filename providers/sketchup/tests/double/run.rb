# frozen_string_literal: true

# Starts the double with the extensions in a Plugins folder: `ruby run.rb FOLDER`.
#
# Each line of input is a JSON string of Ruby, which is run between ticks as a person's edit would be. The reply is a
# line of JSON.

$LOAD_PATH.unshift(__dir__, ARGV.fetch(0))
require 'io/wait'
require 'sketchup'

# What the tests' scripts can call.
class Person
  def model
    Sketchup.active_model
  end

  def named(name, entities = model.entities)
    entities.grep(Sketchup::Group).find { |group| group.name == name }
  end

  def edit
    model.start_operation('Person', true)
    yield.tap { model.commit_operation }
  end

  def face(corners, entities = model.entities)
    made = nil
    entities.build { |builder| made = builder.add_face(corners.map { |corner| Geom::Point3d.new(*corner) }) }
    made
  end

  # A box of one inch in y and z.
  def block(from, to)
    sides = [[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]]
    corners = [from, to].product([0, 1], [0, 1])
    model.entities.add_group.tap { |group| group._fill(sides.map { |side| corners.values_at(*side) }) }
  end

  def answer(script)
    { result: instance_eval(script) }.to_json
  rescue StandardError => e
    { error: "#{e.class}: #{e.message[0, 300]}" }.to_json
  end
end

Dir.glob('*.rb', base: ARGV[0]).each { |name| require File.join(ARGV[0], name) }
$stdout.sync = true
person = Person.new
loop do
  Double.tick
  abort('an operation was left open across events') if Double.models.any?(&:_journal)
  puts(person.answer(JSON.parse($stdin.gets || exit))) if $stdin.wait_readable(0.002)
end
