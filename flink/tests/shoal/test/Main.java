package shoal.test;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;

/** Runs each public static method of the test classes, or those that are named. */
public final class Main {
    private Main() {}

    public static void main(String[] names) throws Exception {
        int passed = 0;
        int failed = 0;
        // Recovery comes last, since it kills a TaskManager.
        for (Class<?> tests : List.of(BindingTests.class, ReadyJobTests.class, StreamTests.class, RecoveryTests.class)) {
            Method[] methods = tests.getDeclaredMethods();
            Arrays.sort(methods, Comparator.comparing(Method::getName));
            for (Method test : methods) {
                if (!Modifier.isPublic(test.getModifiers()) || names.length > 0 && !List.of(names).contains(test.getName())) {
                    continue;
                }
                try {
                    test.invoke(null);
                    System.out.println("ok      " + test.getName());
                    passed++;
                } catch (InvocationTargetException e) {
                    System.out.println("FAILED  " + test.getName());
                    e.getCause().printStackTrace(System.out);
                    failed++;
                }
                Cluster.cancelJobs();
            }
        }
        System.out.println(passed + " passed, " + failed + " failed");
        System.exit(failed == 0 && passed > 0 ? 0 : 1);
    }
}
