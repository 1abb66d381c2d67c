# frozen_string_literal: true

require 'fileutils'
require 'socket'
require_relative 'session'

module Semloop
  # Serves engines on loopback. It has no threads: all work happens in `poll`, which a timer calls.
  class Listener
    VERDICT_SECONDS = 30
    # An engine's calls come in bursts. Waiting a moment for the next saves it a whole tick.
    LINGER_SECONDS = 0.01
    LONGEST_BURST_SECONDS = 0.2
    READ_BACK_SECONDS = 0.5
    MOST_STRANGERS = 16

    def initialize(host, address_file, verdict_seconds = VERDICT_SECONDS)
      @host = host
      @address_file = address_file
      @verdict_seconds = verdict_seconds
      @log = Log.new(address_file.sub(/(\.json)?\z/, '.log'))
      @token = Semloop.random_hex(32)
      @server = TCPServer.new('127.0.0.1', 0)
      @address = JSON.generate(port: @server.addr[1], token: @token)
      @sessions = []
      publish
    end

    # Never returns with a transaction open. SketchUp can call it again before it has returned.
    def poll
      return if @is_polling

      begin
        @is_polling = true
        # A second SketchUp takes the file over, and removes it when it quits.
        publish unless File.exist?(@address_file)
        accept
        @sessions.dup.each { |session| serve(session) if @sessions.include?(session) }
      ensure
        @is_polling = false
      end
    end

    def close
      @server.close
      File.delete(@address_file) if File.exist?(@address_file) && File.read(@address_file) == @address
    end

    private

    def publish
      FileUtils.mkdir_p(File.dirname(@address_file), mode: 0o700)
      draft = "#{@address_file}.#{Semloop.random_hex(4)}"
      File.open(draft, File::WRONLY | File::CREAT | File::EXCL, 0o600) { |file| file.write(@address) }
      File.rename(draft, @address_file)
    end

    def accept
      socket = @server.accept_nonblock(exception: false)
      return if socket == :wait_readable

      strangers = @sessions.reject(&:greeted?)
      drop(strangers[0]) if strangers.size >= MOST_STRANGERS
      @sessions << Session.new(socket, @host, @token, @log) { |newest| replace_others(newest) }
    rescue SystemCallError
      nil
    end

    # The host reports each change once, so only the newest engine can follow it.
    def replace_others(newest)
      @sessions.select(&:greeted?).each { |session| drop(session) unless session == newest }
    end

    def serve(session)
      pause = now + LONGEST_BURST_SECONDS
      seconds = 0
      seconds = patience(pause) while seconds && session.answer_within(seconds) && session.greeted?
      raise IOError, 'no verdict came' if session.greeted? && @host.in_transaction?
    rescue StandardError => e
      @log.add("the connection ended: #{e.class}") if session.greeted?
      drop(session)
    end

    # How long to wait for the next call before SketchUp gets its turn; nil for not at all.
    def patience(pause)
      return @verdict_seconds if @host.in_transaction?
      return READ_BACK_SECONDS if @host.reading_back?

      LINGER_SECONDS if now < pause
    end

    def drop(session)
      @sessions.delete(session)
      session.close
    rescue StandardError => e
      @log.fault(e)
    end

    def now
      Process.clock_gettime(Process::CLOCK_MONOTONIC)
    end
  end
end
