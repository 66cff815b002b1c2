package io.hollowmark.apiserver.cel;

import com.google.common.collect.LinkedListMultimap;
import com.google.common.collect.ListMultimap;
import dev.cel.bundle.CelBuilder;
import dev.cel.common.CelFunctionDecl;
import dev.cel.common.CelOverloadDecl;
import dev.cel.common.types.CelType;
import dev.cel.common.types.ListType;
import dev.cel.common.types.OpaqueType;
import dev.cel.common.types.SimpleType;
import dev.cel.runtime.CelFunctionBinding;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Function;

/** Declares a function for the compiler and binds it for the runtime in one call. */
final class FunctionTable {
  private final ListMultimap<String, CelOverloadDecl> declarations = LinkedListMultimap.create();
  private final List<CelFunctionBinding> bindings = new ArrayList<>();

  <A> void global(String name, Class<A> argument, Function<A, Object> body) {
    add(name, false, List.of(argument), values -> body.apply(argument.cast(values[0])));
  }

  <A> void member(String name, Class<A> receiver, Function<A, Object> body) {
    add(name, true, List.of(receiver), values -> body.apply(receiver.cast(values[0])));
  }

  <A, B> void member(
      String name, Class<A> receiver, Class<B> argument, BiFunction<A, B, Object> body) {
    add(
        name,
        true,
        List.of(receiver, argument),
        values -> body.apply(receiver.cast(values[0]), argument.cast(values[1])));
  }

  @SuppressWarnings("Immutable") // Every body is a pure function.
  void add(
      String name, boolean member, List<Class<?>> parameters, Function<Object[], Object> body) {
    String id = name + "_" + bindings.size();
    List<CelType> types = parameters.stream().map(FunctionTable::type).toList();
    declarations.put(
        name,
        member
            ? CelOverloadDecl.newMemberOverload(id, SimpleType.DYN, types)
            : CelOverloadDecl.newGlobalOverload(id, SimpleType.DYN, types));
    bindings.add(CelFunctionBinding.from(id, parameters, body::apply));
  }

  void addTo(CelBuilder cel) {
    declarations
        .asMap()
        .forEach(
            (name, overloads) ->
                cel.addFunctionDeclarations(
                    CelFunctionDecl.newFunctionDeclaration(name, overloads)));
    cel.addFunctionBindings(bindings);
  }

  private static CelType type(Class<?> type) {
    return type == String.class
        ? SimpleType.STRING
        : type == Long.class
            ? SimpleType.INT
            : type == Object.class
                ? SimpleType.DYN
                : type == List.class
                    ? ListType.create(SimpleType.DYN)
                    : OpaqueType.create(type.getSimpleName());
  }
}
