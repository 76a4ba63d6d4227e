package jfr

import "strconv"

// kind is how the values of a class are written.
type kind uint8

const (
	kindStruct kind = iota
	kindInteger
	// kindRaw has a fixed width, whether or not integers are compressed.
	kindRaw
	kindText
)

type layout struct {
	kind  kind
	width int
}

var primitives = map[string]layout{
	"boolean": {kindRaw, 1}, "byte": {kindRaw, 1}, "float": {kindRaw, 4}, "double": {kindRaw, 8},
	"char": {kindInteger, 2}, "short": {kindInteger, 2}, "int": {kindInteger, 4}, "long": {kindInteger, 8},
	"java.lang.String": {kind: kindText},
}

// class is a type of event or value, as one chunk declares it.
type class struct {
	layout
	name   string
	fields []field
	// constants has the place in the chunk of each pooled value.
	constants map[int64]int
	// handle takes the events of this class, if they are of use.
	handle func(object)
}

type field struct {
	name          string
	class         *class
	pooled, array bool
}

// metadata reads the tree of elements that declares a chunk's classes.
type metadata struct {
	cursor
	texts   []string
	classes map[int64]*class
}

// attributes are those of an element that matter here.
type attributes struct {
	name          string
	id, class     int64
	pooled, array bool
}

func readClasses(in cursor) (classes map[int64]*class, ok bool) {
	m := metadata{cursor: in, classes: map[int64]*class{}}
	m.long() // start
	m.long() // duration
	m.long() // version
	for n := m.count(); n > 0 && !m.failed; n-- {
		m.texts = append(m.texts, m.text())
	}
	m.element(nil, 0)
	return m.classes, !m.failed
}

func (m *metadata) element(owner *class, depth int) {
	if depth > deepest {
		m.fail()
	}
	var declared *class
	switch tag, a := m.word(), m.attributes(); {
	case tag == "class":
		declared = m.class(a.id)
		declared.name, declared.layout = a.name, primitives[a.name]
	case tag == "field" && owner != nil:
		owner.fields = append(owner.fields, field{name: a.name, class: m.class(a.class), pooled: a.pooled, array: a.array})
	}
	for n := m.count(); n > 0 && !m.failed; n-- {
		m.element(declared, depth+1)
	}
}

func (m *metadata) attributes() (a attributes) {
	for n := m.count(); n > 0 && !m.failed; n-- {
		switch key, value := m.word(), m.word(); key {
		case "name":
			a.name = value
		case "id":
			a.id = m.number(value)
		case "class":
			a.class = m.number(value)
		case "constantPool":
			a.pooled = value == "true"
		case "dimension":
			a.array = value != "0"
		}
	}
	return a
}

func (m *metadata) number(text string) int64 {
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		m.fail()
	}
	return n
}

func (m *metadata) word() string {
	i := m.integer(4)
	if i < 0 || i >= int64(len(m.texts)) {
		m.fail()
		return ""
	}
	return m.texts[i]
}

// class gives that of an id, which a field may name before it is declared.
func (m *metadata) class(id int64) *class {
	if m.classes[id] == nil {
		m.classes[id] = &class{}
	}
	return m.classes[id]
}
