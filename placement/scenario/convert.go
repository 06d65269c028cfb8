package scenario

import "reflect"

// convert copies between the file's structs and the library's, field by field where their
// names agree. It skips fields whose shapes differ, and then calls finish, if not nil, with pointers to
// each struct or interface that it has filled and to its original.
func convert[To, From any](from *From, finish func(to, from any)) (to To) {
	copyValue(reflect.ValueOf(&to).Elem(), reflect.ValueOf(from).Elem(), finish)
	return to
}

func copyValue(to, from reflect.Value, finish func(to, from any)) {
	switch kind := to.Kind(); {
	case kind == reflect.Interface || from.Kind() == reflect.Interface:
		finish(to.Addr().Interface(), from.Addr().Interface())
	case from.IsZero(), (from.Kind() == reflect.Slice || from.Kind() == reflect.Map) && from.Len() == 0:
	case kind == reflect.Pointer:
		to.Set(reflect.New(to.Type().Elem()))
		copyValue(to.Elem(), reflect.Indirect(from), finish)
	case from.Kind() == reflect.Pointer:
		copyValue(to, from.Elem(), finish)
	case kind != from.Kind():
	case kind == reflect.Struct:
		for i := range from.NumField() {
			if field := from.Field(i); field.CanSet() && (!field.IsZero() || field.Kind() == reflect.Interface) {
				if same := to.FieldByName(from.Type().Field(i).Name); same.IsValid() {
					copyValue(same, field, finish)
				}
			}
		}
		if finish != nil {
			finish(to.Addr().Interface(), from.Addr().Interface())
		}
	case kind == reflect.Slice:
		to.Set(reflect.MakeSlice(to.Type(), from.Len(), from.Len()))
		for i := range from.Len() {
			copyValue(to.Index(i), from.Index(i), finish)
		}
	case from.CanConvert(to.Type()):
		to.Set(from.Convert(to.Type()))
	}
}
