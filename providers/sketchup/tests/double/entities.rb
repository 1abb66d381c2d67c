# frozen_string_literal: true

require_relative 'base'

module Sketchup
  # Its state is one hash, whose changes the model journals.
  class Entity
    extend Double::Fields
    include Double::Attributes
    attr_reader :persistent_id, :_model, :_state

    field :parent

    def initialize(model, **state)
      @_model = model
      @persistent_id = model._next_persistent_id
      @_state = { attributes: {}, **state }
      model._write(@_state, :alive, true)
    end

    def valid?
      _state[:alive] == true && _model.valid?
    end

    def attribute_dictionaries
      rows = _get(:attributes).group_by { |(name, _), _| name }
      AttributeDictionaries.new(rows.map { |name, pairs| AttributeDictionary.new(name, pairs) }) unless rows.empty?
    end

    def _get(key)
      raise TypeError, 'reference to deleted entity' unless valid?

      _state[key]
    end

    def _set(key, value)
      _get(key)
      _model._write(_state, key, value)
    end
  end

  # An entity's dictionaries.
  class AttributeDictionaries
    include Enumerable

    def initialize(all)
      @all = all
    end

    def each(&block)
      @all.each(&block)
    end
  end

  # Keys and values under a name.
  class AttributeDictionary
    attr_reader :name

    def initialize(name, pairs)
      @name = name
      @pairs = pairs
    end

    def each_pair
      @pairs.each { |(_, key), value| yield key, value }
    end
  end

  class Layer < Entity
    field :name
  end

  # Colours and textures are in application.rb.
  class Material < Entity
    field :name
  end

  # A new one is on the active tag.
  class Drawingelement < Entity
    field :layer, kinds: [Layer]
    field :material, kinds: [Material, NilClass]
    %i[hidden casts_shadows receives_shadows].each { |name| flag name }

    def initialize(model, **state)
      super(model, layer: model.active_layer, hidden: false, casts_shadows: true, receives_shadows: true, **state)
    end

    def erase!
      parent.entities.erase_entities([self])
    end
  end

  class ConstructionPoint < Drawingelement; end

  # Shared by the edges that meet there.
  class Vertex
    attr_reader :position

    def initialize(position)
      @position = position
    end
  end

  # A line between two vertices.
  class Edge < Drawingelement
    field :vertices
    %i[soft smooth].each { |name| flag name }
  end

  # One border of a face.
  class Loop
    attr_reader :vertices

    def initialize(vertices, is_outer)
      @vertices = vertices
      @is_outer = is_outer
    end

    def outer?
      @is_outer
    end
  end

  # It gives its holes first, and starts each loop at another corner than it was given.
  class Face < Drawingelement
    field :edges
    field :back_material, kinds: [Material, NilClass]

    def loops
      _get(:rings).each_with_index.map { |ring, index| Loop.new(ring.rotate, index.zero?) }.reverse
    end

    def vertices
      _get(:rings).flatten
    end

    def normal
      area = Double.area_vector(_points[0])
      size = Math.sqrt(Double.dot(area, area))
      Geom::Vector3d.new(*area.map { |part| part / size })
    end

    def reverse!
      _set(:rings, _get(:rings).map(&:reverse))
      self
    end

    def mesh
      Double.lacks('triangles of a face with holes') unless _get(:rings).one?
      Geom::PolygonMesh.new(vertices.map(&:position))
    end

    def texture_positioned?(front)
      front && _get(:is_positioned) == true
    end

    def _points
      _get(:rings).map { |ring| ring.map { |vertex| vertex.position.to_a } }
    end
  end

  # A group's is like any other, and its name is taken too.
  class ComponentDefinition < Drawingelement
    attr_reader :entities

    field :name
    field :group, reader: :group?

    def initialize(model, **state)
      super
      @entities = Entities.new(model, self)
      @placed = []
    end

    def name=(name)
      _set(:name, _model.definitions._free_name(Double.expect(name, String)))
    end

    def image?
      false
    end

    def instances
      @placed.uniq.select { |instance| instance.valid? && instance.definition == self }
    end

    def _note(instance)
      @placed << instance
      instance
    end
  end

  class ComponentInstance < Drawingelement
    include Double::Placed
  end

  # Its solid tools are in solid_tools.rb.
  class Group < Drawingelement
    include Double::Placed

    # The copies come in another order.
    def make_unique
      return self if definition.instances.one?

      own = _model.definitions._add_group
      own.entities._copy(definition.entities.to_a)
      _set(:definition, own)
      own._note(self)
    end
  end

  # What a model or a definition holds.
  class Entities
    include Enumerable

    def initialize(model, parent)
      @model = model
      @parent = parent
      @items = {}
    end

    def each(&block)
      @items.values.each(&block)
    end

    def length
      @items.size
    end

    def add_cpoint(point)
      _add(ConstructionPoint, position: Double.expect(point, Geom::Point3d))
    end

    def add_group
      add_instance(@model.definitions._add_group, Geom::Transformation._shift([0, 0, 0]))
    end

    def add_instance(definition, transformation)
      Double.expect(transformation, Geom::Transformation)
      kind = definition.group? ? Group : ComponentInstance
      definition._note(_add(kind, definition: definition, transformation: transformation, name: '', locked: false))
    end

    def build
      yield EntitiesBuilder.new(self, @model)
      nil
    end

    # An edge takes its faces with it.
    def erase_entities(entities)
      raise ArgumentError, 'the entities have another parent' unless entities.all? { |entity| entity.parent == @parent }

      edges = entities.grep(Edge).to_h { |edge| [edge, true] }
      faces = edges.empty? ? [] : grep(Face).select { |face| face.edges.any? { |edge| edges[edge] } }
      (entities | faces).each do |entity|
        entity._set(:alive, nil)
        @model._write(@items, entity.persistent_id, nil)
      end
    end

    def _add(kind, **state)
      kind.new(@model, **state, parent: @parent).tap { |entity| @model._write(@items, entity.persistent_id, entity) }
    end

    # Copies keep attributes, and get new persistent ids.
    def _copy(entities)
      copies = entities.reverse.to_h { |entity| [entity, _add(entity.class, **entity._state)] }
      copies.each_value do |copy|
        copy._set(:edges, copies.values_at(*copy.edges)) if copy.is_a?(Face)
        copy._state[:definition]&._note(copy)
      end.values
    end
  end

  # Joins what it draws to the vertices and edges that are there. The reference gives the face on the ground plane and
  # the silent abort for `Entities#add_face`, and does not say that this one is free of them.
  class EntitiesBuilder
    def initialize(entities, model)
      @entities = entities
      @model = model
      @edges = entities.grep(Edge).to_h { |edge| [edge.vertices, edge] }
      @vertices = @edges.keys.flatten.to_h { |vertex| [_cell(vertex.position), vertex] }
    end

    def add_edge(from, to)
      _edge(_vertex(to), _vertex(from))
    end

    def add_face(outline, holes: [])
      Double.tick if Double.traps[:reenter] && Double.counts[:depth] == 1
      return if _abort_silently

      rings = [outline, *holes].map { |points| points.map { |point| _vertex(point) } }
      edges = rings.flat_map { |ring| ring.zip(ring.rotate).map { |ends| _edge(*ends) } }
      _settle(@entities._add(Face, rings: rings, edges: edges))
    end

    def _settle(face)
      normal = face.normal.to_a
      points = face._points.flatten(1)
      heights = points.map { |point| Double.dot(normal, point) }
      raise ArgumentError, 'the points are not planar' unless heights.max - heights.min <= Double::TOLERANCE

      points.all? { |point| point[2].zero? } && normal[2].positive? ? face.reverse! : face
    end

    def _abort_silently
      return unless Double.traps[:silent_abort] && (Double.traps[:silent_abort] -= 1).zero?

      Double.traps.delete(:silent_abort)
      @model._roll_back
      true
    end

    def _cell(point)
      Double.expect(point, Geom::Point3d).to_a.map { |part| ((part / Double::TOLERANCE) + 0.4321).floor }
    end

    def _vertex(point)
      @vertices[_cell(point)] ||= Vertex.new(point)
    end

    def _edge(from, to)
      span = from.position.to_a.zip(to.position.to_a).map { |one, two| one - two }
      raise ArgumentError, 'the points are equal' if Double.dot(span, span) < Double::TOLERANCE**2

      @edges[[to,
              from]] || (@edges[[from, to]] ||= @entities._add(Edge, vertices: [from, to], soft: false, smooth: false))
    end
  end
end
