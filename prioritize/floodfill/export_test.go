package floodfill

// The fill itself, for tests that compare it with the definition.
var Fill8, Fill16 = fill8, fill16
