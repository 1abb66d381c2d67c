# frozen_string_literal: true

require 'io/wait'
require 'socket'
require_relative 'document'

module Semloop
  # Tries, in an empty scratch model, what the bridge assumes and SketchUp's reference does not promise.
  class Probes
    # Each gives whether it passed, and what it saw. Without a required one, a failed edit might not be undone.
    REQUIRED = %i[abort_restores commit_keeps_state views_are_put_back].freeze
    OTHERS = %i[subtract_direction faces_join_and_point_up ids_after_abort smallest_edge timer_while_blocked].freeze
    SQUARE = [[0, 0, 0], [100, 0, 0], [100, 100, 0], [0, 100, 0]].freeze
    BOX_SIDES = [[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]].freeze
    CAMERA = { 'eye' => [0, -900, 0], 'target' => [0, 0, 0], 'up' => [0, 0, 1], 'fov' => 41 }.freeze

    def initialize(document)
      @document = document
      @model = document.model
    end

    def run
      (REQUIRED + OTHERS).map do |name|
        passed, detail = attempt(name)
        { name: name.to_s.tr('_', ' '), passed: passed, detail: detail, required: REQUIRED.include?(name) }
      end
    end

    private

    def attempt(name)
      send(name)
    rescue StandardError => e
      [false, "#{e.class}: #{e.message.scrub[0, 200]}"]
    ensure
      @document.abort
    end

    def facets(low, high)
      triangles = BOX_SIDES.flat_map { |a, b, c, d| [[a, b, c], [a, c, d]] }
      { 'mesh' => { 'points' => [low, high].product([0, 100], [0, 100]), 'triangles' => triangles } }
    end

    def box(id)
      { 'op' => 'create', 'id' => id, 'facets' => facets(0, 100), 'placement' => Space::IDENTITY, 'properties' => {} }
    end

    def group(id)
      { 'op' => 'put',
        'facts' => { 'id' => id, 'placement' => Space::IDENTITY, 'properties' => {}, 'body' => 'group' } }
    end

    def state
      ledger = @document.ledger(afresh: true)
      [ledger.ids.sort.map { |id| [ledger[id].to_wire, ledger[id].entity.persistent_id] }, @document.tables]
    end

    # Gives what the block does, and keeps none of it.
    def aborted
      operation = Operation.new(@model, 'Probe')
      yield operation
    ensure
      operation&.abort
    end

    def undone?
      before = state
      @document.start('Probe')
      yield
      changed = state != before
      @document.abort
      changed && state == before
    end

    def abort_restores
      @document.transact('Probe') { @document.apply([box(1), box(2)], {}) }
      renaming = { 'op' => 'set_properties', 'id' => 2, 'properties' => { 'name' => 'probe', 'material' => 'probe' } }
      passed = undone? do
        @document.write_tables({ 'materials' => { 'probe' => { 'color' => [1, 2, 3] } }, 'tags' => { 'probe' => {} } })
        @document.apply([{ 'op' => 'delete', 'id' => 1 }, renaming, box(3)], {})
      end
      [passed, 'after a deletion, a new solid, a name, a material and a tag, with persistent ids compared']
    end

    def commit_keeps_state
      before = nil
      @document.transact('Probe') do
        @document.apply([box(4), group(5)], {})
        before = state
      end
      [state == before, 'with a solid and an empty group']
    end

    def views_are_put_back
      passed = undone? { @document.write_tables({ 'scenes' => { 'probe' => CAMERA }, 'camera' => CAMERA }) }
      [passed, 'after a new scene and a move of the camera']
    end

    def subtract_direction
      aborted do |operation|
        operands = [[70, 120], [0, 100]].map do |span|
          Solids.show(Shape.new(facets(*span)), @model.entities, operation)
        end
        result = operands[0].subtract(operands[1])
        volume = result ? (result.volume * (Space::INCH**3)).round : 0
        [volume == 700_000, "a.subtract(b) leaves #{volume} mm³, where b less a is 700000; " \
                            "#{operands.count(&:valid?)} of the operands survive"]
      end
    end

    def faces_join_and_point_up
      aborted do |operation|
        entities = @model.entities.add_group.definition.entities
        edges, = operation.draw(entities, Space.sides(SQUARE), [])
        _, (face,) = operation.draw(entities, [], [[SQUARE]])
        [face.normal.to_a[2].positive? && (face.edges - edges).empty?,
         "4 edges and a face are #{entities.length} entities"]
      end
    end

    # The bridge works either way.
    def ids_after_abort
      first, second = Array.new(2) { aborted { @model.entities.add_group.persistent_id } }
      [true, first == second ? 'persistent ids are given out again' : 'persistent ids are not given out again']
    end

    def smallest_edge
      least = [1, 0.1, 0.05, 0.03, 0.02, 0.01, 0.001].take_while { |length| draws?(length) }.last
      [!least.nil? && least <= 0.1, "the shortest that it drew is #{least.inspect} mm"]
    end

    def draws?(length)
      aborted do |operation|
        operation.draw(@model.entities.add_group.definition.entities, [[[0, 0, 0], [length, 0, 0]]], [])
      end
      true
    rescue Refusal
      false
    end

    # The bridge works either way.
    def timer_while_blocked
      ticks = 0
      timer = UI.start_timer(0.01, true) { ticks += 1 }
      TCPServer.open('127.0.0.1', 0) { |server| server.wait_readable(0.2) }
      [true, "a timer fired #{ticks} times while the bridge waited on a socket"]
    ensure
      UI.stop_timer(timer) if timer
    end
  end
end
