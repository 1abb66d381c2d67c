# frozen_string_literal: true

# Compares api.txt with the vendor's stubs: each member, its arguments and its first release.
#
#   git clone https://github.com/SketchUp/ruby-api-stubs
#   ruby check_api.rb ruby-api-stubs

require_relative 'api'

# One method of the stubs, with the comment above it.
class Stub
  # `signature` is the text between the brackets.
  Form = Struct.new(:signature, :release) do
    def parts
      signature.split(/,(?![^(]*\))/).map(&:strip)
    end

    def takes?(count, keywords)
      named, plain = parts.partition { |part| part.match?(/\A\w+:/) }
      least = plain.grep_v(/[=*]/).size
      most = plain.grep(/\A\*/).empty? ? plain.size : Float::INFINITY
      count.between?(least, most) && (keywords - named.map { |part| part[/\w+/].to_sym }).empty?
    end
  end

  def initialize(method)
    file, line = method.source_location
    lines = File.readlines(file, encoding: 'UTF-8').first(line)
    @definition = lines.pop
    @comment = lines.reverse.take_while { |text| text.match?(/\A\s*#/) }.reverse.join
  end

  # The first releases of the forms that take these arguments.
  def releases(count, keywords)
    forms.select { |form| form.takes?(count, keywords) }.map(&:release)
  end

  private

  # A tag that is indented belongs to the overload above it.
  def forms
    general = @comment[/^\s*# @version SketchUp (\S+)/, 1]
    overloads = @comment.scan(/^\s*# @overload [^(\n]+(?:\((.*)\))?\n((?:\s*#(?: {2}.*)?\n)*)/)
    return [Form.new(@definition[/\((.*)\)/, 1] || '', general)] if overloads.empty?

    overloads.map { |signature, tags| Form.new(signature || '', tags[/@version SketchUp (\S+)/, 1] || general) }
  end
end

def fault(member)
  return Object.const_defined?(member.text) ? nil : 'is not in the stubs' unless member.name

  owner = Object.const_get(member.owner)
  method = member.kind == '#' ? owner.instance_method(member.name) : owner.method(member.name)
  return 'is not Enumerable' if member.name == 'each' && !owner.include?(Enumerable)
  return 'is not in the stubs' unless method.source_location

  release_fault(member, Stub.new(method).releases(member.arguments, member.keywords))
rescue NameError
  'is not in the stubs'
end

def release_fault(member, releases)
  return 'takes no such arguments' if releases.empty?
  return "dates from #{releases.uniq.join(' or ')}" unless releases.include?(member.release)

  'is newer than the oldest SketchUp that the bridge starts in' if member.release.to_f > 2022.0
end

abort("usage: ruby #{$PROGRAM_NAME} FOLDER_OF_THE_STUBS") unless ARGV.one?
members = Api.members
$LOAD_PATH.unshift(File.join(ARGV[0], 'lib'))
require 'sketchup-api-stubs/sketchup'

faults = members.to_h { |member| [member.text, fault(member)] }.compact
faults.each { |text, what| puts("#{text} #{what}") }
puts("#{members.size} members, #{faults.size} faults")
exit(faults.empty?)
