# frozen_string_literal: true

require 'digest/sha2'
require 'io/wait'
require_relative 'base'

module Semloop
  # One engine's conversation with the host, a line of JSON each way.
  class Session
    PROTOCOL = 1
    UNPROVED_BYTES = 4096
    WRITE_SECONDS = 30
    CHUNK = 1 << 20

    # The block is called when the engine has proved that it knows the token.
    def initialize(socket, host, token, log, &on_proof)
      @socket = socket
      @host = host
      @token = token
      @log = log
      @on_proof = on_proof
      @nonce = Semloop.random_hex(16)
      @pending = String.new
      socket.setsockopt(Socket::IPPROTO_TCP, Socket::TCP_NODELAY, 1)
    end

    def greeted?
      @is_greeted
    end

    # Answers one request, unless the line falls silent for this long first. Raises if the connection is of no more use.
    def answer_within(seconds)
      until @pending.end_with?("\n")
        return false unless @socket.wait_readable(seconds)

        receive
      end
      request = JSON.parse(@pending.force_encoding('UTF-8'))
      @pending = String.new
      send_line(reply(request))
      true
    end

    def close
      @socket.close
      @host.disconnect if greeted?
    end

    private

    def receive
      bytes = @socket.read_nonblock(CHUNK, exception: false)
      raise EOFError if bytes.nil?

      @pending << bytes unless bytes == :wait_readable
      raise IOError, 'too long for a greeting' if !greeted? && @pending.bytesize > UNPROVED_BYTES
    end

    def send_line(text)
      line = "#{text}\n"
      sent = 0
      while sent < line.bytesize
        raise IOError, 'the engine does not read' unless @socket.wait_writable(greeted? ? WRITE_SECONDS : 0)

        written = @socket.write_nonblock(line.byteslice(sent, CHUNK), exception: false)
        sent += written unless written == :wait_writable
      end
    end

    def reply(request)
      id = request.fetch('id')
      JSON.generate(id: id, result: call(request.fetch('method'), request.fetch('params')))
    rescue StandardError, NotImplementedError, SystemStackError => e
      raise if id.nil?

      JSON.generate(id: id, error: refusal(e).to_wire)
    end

    def refusal(error)
      return error if error.is_a?(Refusal)
      return Refusal.new('unsupported_geometry_action', error.message) if error.is_a?(NotImplementedError)

      @log.fault(error) if greeted?
      Refusal.new('geometry_execution_failed', "#{error.class}: #{error.message.scrub[0, 500]}")
    end

    def call(method, params)
      return { proof: proof('bridge', params.fetch('nonce')), nonce: @nonce } if method == 'challenge'
      return greet(params) if method == 'hello'
      raise Refusal.new('provider_unavailable', "the bridge's token was not proved") unless greeted?

      @host.call(method, params)
    end

    # Hashing both sides keeps the time of the comparison from saying how much of a guess was right.
    def greet(params)
      unless Digest::SHA256.digest(params['proof'].to_s) == Digest::SHA256.digest(proof('engine', @nonce))
        raise Refusal.new('provider_unavailable', "the bridge's token was not proved")
      end

      @on_proof.call(self)
      @is_greeted = true
      @log.add('an engine connected')
      { protocol: PROTOCOL, descriptor: @host.descriptor }
    end

    def proof(role, nonce)
      Digest::SHA256.hexdigest("#{role}:#{nonce}:#{@token}")
    end
  end
end
