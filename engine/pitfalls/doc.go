// Package pitfalls holds only tests. Each takes a way in which load testers
// are known to go wrong, stages it on loopback, and asserts the right result
// through engine.Lab.
package pitfalls
