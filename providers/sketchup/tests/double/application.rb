# frozen_string_literal: true

require 'json'
require_relative 'solid_tools'
require_relative 'tables'

# The program. As on Windows, it has one model at a time, unless `Double.platform` says otherwise.
module Sketchup
  # What an extension overrides.
  class ModelObserver
    %i[onTransactionCommit onTransactionUndo onTransactionRedo].each { |event| define_method(event) { |_model| nil } }
  end

  # Its undo list is a journal of writes to hashes. An edit outside an operation is an entry of its own.
  class Model
    include Double::Attributes
    VERSION_2021 = 21
    SIGNATURE = "\xFF\xFE\xFF\x0E".b + 'SketchUp Model'.encode('UTF-16LE').b

    attr_reader :entities, :definitions, :layers, :materials, :pages, :selection, :active_view, :path, :active_path,
                :_undo_list, :_journal

    def initialize
      @state = { attributes: {} }
      @last_id = 0
      _start('')
      @entities = Entities.new(self, self)
      @active_view = View.new
      @definitions, @layers, @materials, @pages, @selection =
        [DefinitionList, Layers, Materials, Pages, Selection].map { |kind| kind.new(self) }
      # A template is not empty.
      _set(:active_layer, layers.add('Layer0'))
      entities.add_instance(definitions.add('Figure'), Geom::Transformation._shift([0, 0, 0])).definition.entities
              .add_cpoint(Geom::Point3d.new(0, 0, 70))
      _start('')
    end

    def valid?
      !@is_closed
    end

    def active_layer
      _get(:active_layer)
    end

    def title
      File.basename(path, '.skp')
    end

    def modified?
      @is_modified
    end

    def add_observer(observer)
      _observers << Double.expect(observer, ModelObserver)
    end

    # Operations do not nest: a second start commits the first.
    def start_operation(name, _disable_ui)
      commit_operation
      @operation = [Double.expect(name, String), @last_id]
      @_journal = []
      true
    end

    def commit_operation
      return false unless @_journal

      definitions._purge
      journal = @_journal
      @_journal = nil
      _land(@operation[0], journal) unless journal.empty?
      true
    end

    # With nothing open, it takes the last entry instead.
    def abort_operation
      return commit_operation if Double.traps[:broken_abort]

      @_journal ? _roll_back : _undo
      true
    end

    def close(_ignore_changes)
      _close
      Double.models << Model.new if Double.platform == :platform_win
    end

    def save(file)
      @path = file
      @is_modified = false
      save_copy(file, VERSION_2021)
    end

    def save_copy(file, _version)
      raise ArgumentError, 'the model has no file yet' if path.empty?

      File.binwrite(file, SIGNATURE + Marshal.dump(self)).positive?
    end

    # It writes the names of what it was asked for, under the format's first bytes.
    def export(file, options)
      head = { '.fbx' => 'Kaydara FBX Binary', '.wrl' => '#VRML V2.0 utf8', '.dae' => '<COLLADA>' }[File.extname(file)]
      chosen = (options[:selectionset_only] ? selection : entities).grep(Group).map(&:name)
      File.write(file, "#{head || Double.lacks("#{File.extname(file)} files")}\n#{chosen.sort.to_json}").positive?
    end

    def _start(path)
      @path = path
      @_undo_list = []
      @is_modified = false
      self
    end

    def _observers
      Double.observers[self] ||= []
    end

    def _close
      @is_closed = true
      Double.models.delete(self)
    end

    def _next_persistent_id
      @last_id += 1
    end

    def _get(key)
      @state[key]
    end

    def _set(key, value)
      _write(@state, key, value)
    end

    def _write(hash, key, value)
      raise 'the API was used off the main thread' unless Thread.current == Thread.main

      entry = [hash, key, hash[key]]
      value.nil? ? hash.delete(key) : hash[key] = value
      @_journal ? @_journal << entry : _land('', [entry])
      value
    end

    def _land(name, journal)
      @is_modified = true
      @_undo_list << [name, journal]
      _observers.each { |observer| observer.onTransactionCommit(self) }
    end

    def _rewind(journal)
      journal.reverse_each { |hash, key, old| old.nil? ? hash.delete(key) : hash[key] = old }
    end

    def _roll_back
      _rewind(@_journal)
      @_journal = nil
      # Ids that an abort has freed are given out again.
      @last_id = @operation[1]
    end

    def _undo
      _rewind(@_undo_list.pop[1])
      _observers.each { |observer| observer.onTransactionUndo(self) }
    end

    def _enter(path)
      @active_path = path
    end
  end

  class << self
    def active_model
      Double.models.last
    end

    def version
      '22.0.354'
    end

    def platform
      Double.platform
    end

    def is_pro?
      !Double.traps[:not_pro]
    end

    def file_new
      _show(Model.new)
    end

    def open_file(file, with_status:)
      bytes = File.binread(file)
      return false unless bytes.start_with?(Model::SIGNATURE)

      _show(Marshal.load(bytes.delete_prefix(Model::SIGNATURE))._start(file))
      with_status ? 0 : true
    end

    def register_extension(extension, _load_now)
      require extension._path
    end

    def _show(model)
      if platform == :platform_win
        raise 'SketchUp would wait for a person to save' if active_model.modified?

        active_model._close
      end
      Double.models << model
      self
    end
  end

  Double.models = []
  Double.models << Model.new
end

# What an extension's root file makes.
class SketchupExtension
  attr_reader :_path
  attr_writer :description

  def initialize(_name, path)
    @_path = path
  end
end

# Timers fire when the event loop ticks.
module UI
  def self.start_timer(_seconds, _repeat, &block)
    (Double.counts[:timers] += 1).tap { |id| Double.timers[id] = block }
  end

  def self.stop_timer(id)
    Double.timers.delete(id)
  end
end
