# frozen_string_literal: true

require_relative 'draft'
require_relative 'tables'
require_relative 'views'

module Semloop
  # One open model: its transaction, and what has been read of it.
  class Document
    # Counts what enters or leaves the undo list. That says only when to read again; the reading says what changed.
    class Watcher < Sketchup::ModelObserver
      attr_accessor :count

      %i[onTransactionCommit onTransactionUndo onTransactionRedo].each do |event|
        define_method(event) { |_model| self.count += 1 }
      end
    end

    attr_reader :model, :id, :views

    def initialize(model)
      @model = model
      # On Windows the same model object may go on to hold another file. This tag goes with the file.
      @default_tag = model.layers[0]
      @id = Notes.read(model, 'document') || first_id
      @ledger = Ledger.new(model)
      @views = Views.new(model)
      @watcher = Watcher.new
      @watcher.count = 0
      model.add_observer(@watcher)
    end

    def open?
      model.valid? && @default_tag.valid?
    end

    def in_transaction?
      !@operation.nil?
    end

    # The model as it is now. With `afresh`, nothing that was read before is used.
    def ledger(next_id: nil, afresh: false)
      @ledger.identities.reserve(next_id) if next_id
      if afresh || @read_at != @watcher.count
        @ledger.survey
        @read_at = @watcher.count
      end
      @ledger
    end

    def start(label)
      raise Refusal.new('invalid_argument', 'a transaction is open already') if in_transaction?

      ledger
      @operation = Operation.new(model, label)
      @is_edited = false
    end

    def apply(operations, shapes)
      edit { Draft.new(@ledger, @operation, shapes).apply(operations) }
    end

    def write_tables(rows)
      edit do
        Tables.new(model).write(rows)
        views.write(rows)
      end
    end

    def tables
      Tables.new(model).read.merge(views.read)
    end

    # Another extension may add an edit of its own as ours lands. The count then differs, and the model is read again.
    def commit
      edit { unwritten_notes.each { |key, value| Notes.write(model, key, value) } }
      views.commit { @operation.commit }
      @operation = nil
      @read_at += 1
    ensure
      abort
    end

    def abort
      return unless in_transaction?

      operation = @operation
      @operation = nil
      @read_at = nil if @is_edited
      views.compensate { operation.abort }
    end

    # Commits what the block does, or aborts it if it raises.
    def transact(label)
      start(label)
      yield
      commit
    ensure
      abort
    end

    # Puts the ids of a person's objects into the model, so that a copy of it has them.
    def write_notes
      transact('semloop ids') { nil } unless unwritten_notes.empty?
    end

    def note_copy(file)
      @copy = stamp(file)
    end

    # Whether a file is the last copy that was made, and nothing has changed since.
    def saved_in?(file)
      File.file?(file) && @copy == stamp(file)
    end

    private

    def edit
      raise Refusal.new('invalid_argument', 'no transaction is open') unless in_transaction?

      @is_edited = true
      @operation.check
      yield
      @operation.check
    end

    def unwritten_notes
      ledger.notes.merge('document' => id).reject { |key, value| Notes.read(model, key) == value }
    end

    def stamp(file)
      [Digest::SHA256.file(file).hexdigest, @watcher.count, tables[:scenes]]
    end

    # Until the first commit writes it down, a saved model is known by its path.
    def first_id
      model.path.empty? ? Semloop.random_hex(16) : Digest::SHA256.hexdigest(model.path)[0, 32]
    end
  end
end
