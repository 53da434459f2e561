"""Calls echo.act through its module, which is in the current folder."""
import _thread
import copy
import inspect
import os
import pickle
import signal
import sys
import threading
import unittest
import weakref

import numpy as np

sys.path.insert(0, os.getcwd())
import echo  # noqa: E402

POINT = (9, 0.5, [(True, echo.Color.Blue), (False, 7)])
GRID = [[1, 2, 3], [4, 5, 6]]


class Test(unittest.TestCase):
    def setUp(self):
        self.echo = echo.Instance(heap="8M")
        self.addCleanup(self.echo.close)

    def arrays(self, reals=(), longs=(), flags=(), data=b""):
        self.echo.send_arrays(reals, longs, flags, data)
        return self.echo.run()[0]

    def test_numbers(self):
        self.echo.send_numbers(True, 254, -2**31, 2**32 - 2, np.int8(-5), 2**64 - 2, 1.5, h=3)
        [got] = self.echo.run()
        self.assertEqual(got, (False, 255, 1 - 2**31, 2**32 - 1, -4, 2**64 - 1, 3.0, 6.0))
        self.assertEqual((got._name, got.b), ("gotNumbers", 255))
        self.assertEqual(str(inspect.signature(self.echo.send_text)), "(s, words)")

    def test_bad_numbers(self):
        for error, value in [(OverflowError, 2**31), (TypeError, 1.5), (TypeError, "1")]:
            with self.assertRaisesRegex(error, "cannot send 'count': 'n': "):
                self.echo.send_count(value)
        self.assertRaisesRegex(TypeError, "missing", self.echo.send_count)
        self.assertRaisesRegex(TypeError, "a bool", self.echo.send_numbers, "no", *[0] * 7)

    def test_text(self):
        self.echo.send_text("é\0\udcff", ["one", "", b"two"])
        self.echo.send_text("", [])
        self.assertEqual(self.echo.run(), [("é\0\udcff!", ["ONE", "", "TWO"]), ("!", [])])
        self.assertRaisesRegex(TypeError, "not one", self.echo.send_text, "", "word")

    def test_arrays(self):
        grid = np.arange(12.0).reshape(3, 4)
        got = self.arrays(grid.T[:2], [2**63 - 1, -1], [True, False], b"\x00\xff")
        self.assertEqual([part.dtype for part in got], [np.float64, np.int64, np.bool_, np.uint8])
        self.assertEqual([part.tolist() for part in got],
                         [[4, 8, 1, 5, 9], [2**63 - 1, -1, 2], [True, False], [0, 255]])
        got = self.arrays(np.array([1, 2], ">f4"), np.array([3], np.uint64), data=range(3))
        self.assertEqual([part.tolist() for part in got], [[2], [3, 1], [], [0, 1, 2]])
        self.assertTrue(got.reals.flags.owndata)

    def test_bad_arrays(self):
        self.assertRaisesRegex(TypeError, "expected int64", self.arrays, longs=np.ones(2))
        self.assertRaises(TypeError, self.arrays, longs=[0.5])
        self.assertRaises(TypeError, self.arrays, flags=[2])
        self.assertRaises(TypeError, self.arrays, reals=[1j])
        self.assertRaisesRegex(TypeError, "not bytes", self.arrays, reals=np.ones(2).tobytes())
        self.assertRaises(TypeError, self.arrays, reals=[None])
        self.assertRaisesRegex(TypeError, "mask", self.arrays, reals=np.ma.array([1.0], mask=True))
        self.assertRaisesRegex(OverflowError, "256", self.arrays, data=[256])
        self.assertRaises(OverflowError, self.arrays, longs=[2**63, -1])
        self.assertRaisesRegex(ValueError, "shape", self.arrays, reals=1.0)

    def test_structs(self):
        points = np.array([POINT, POINT], echo.Point)
        self.echo.send_shapes(echo.Color.Green, POINT, points, GRID, np.arange(6).reshape(3, 2))
        self.echo.send_shapes(1, points[0], [POINT], np.array(GRID), [])
        first, second = self.echo.run()
        self.assertIs(first.color, echo.Color.Green)
        self.assertEqual((first.point["x"], second.point["x"]), (6.5, 6.5))
        self.assertTrue((first.points == points).all() and (second.points == points[:1]).all())
        self.assertEqual((first.grid.tolist(), first.pairs[2].tolist()), (GRID, [4, 5]))
        self.assertEqual(second.pairs.shape, (0, 2))

    def test_bad_structs(self):
        send = self.echo.send_shapes
        self.assertRaisesRegex(echo.Refused, "no Color", send, 2, POINT, [], GRID, [])
        self.assertRaisesRegex(OverflowError, "300", send, 1, (300, *POINT[1:]), [], GRID, [])
        self.assertRaisesRegex(TypeError, "fields", send, 1, POINT, np.zeros(2), GRID, [])
        self.assertRaisesRegex(ValueError, "shape", send, 1, POINT, [], np.array(GRID).T, [])
        self.assertRaisesRegex(ValueError, "shape", send, 1, POINT, [], GRID, [[1, 2, 3]])

    def test_nothing_is_broadcast_into_a_struct(self):
        def send(point=POINT, points=()):
            self.echo.send_shapes(1, point, list(points), GRID, [])

        for point in [1, [9, 0.5, 1], (9, 0.5), (9, 0.5, [1, 1])]:
            self.assertRaisesRegex(TypeError, "a tuple of the fields", send, point)
            self.assertRaisesRegex(TypeError, "a tuple of the fields", send, points=[point])
        for marks in [(True, 1), [(True, 1)]]:
            self.assertRaisesRegex(ValueError, "'marks' must have the shape", send, (9, 0.5, marks))

    def test_exception_in_callback(self):
        seen = []

        @self.echo.on_gotCount
        def note(i):
            seen.append(i)
            if i == 1:
                self.assertRaisesRegex(echo.Refused, "destroy", self.echo.close)
                self.assertRaisesRegex(echo.Refused, "running", self.echo.run)
                self.echo.send_count(1)
                raise KeyError

        self.echo.send_count(3)
        self.assertRaises(KeyError, self.echo.run)
        self.assertEqual(seen, [0, 1])
        self.assertEqual((self.echo.run(), seen), ([], [0, 1, 2, 0]))

    def test_fault_and_exit(self):
        self.echo.send_divide(0)
        with self.assertRaisesRegex(echo.Failed, "division by zero .* in Host.divide") as caught:
            self.echo.run()
        self.assertEqual(caught.exception.results, [(7,)])
        with echo.Instance() as other:
            other.send_quit()
            self.assertRaises(echo.Exited, other.run)
        self.assertRaisesRegex(echo.Refused, "closed", other.send_quit)
        self.assertRaisesRegex(echo.Refused, "no such option", echo.Instance, colour="red")

    def test_early_returns(self):
        self.echo.send_forever()
        self.echo.run(timeout=0.001)
        self.assertTrue(self.echo.pending)
        threading.Thread(target=self.echo.pause).start()
        self.echo.run()
        self.assertTrue(self.echo.pending)

    def test_ctrl_c_loses_no_result(self):
        signal.signal(signal.SIGINT, signal.default_int_handler)
        self.echo.on_gotBytes(lambda _: _thread.interrupt_main())
        self.echo.send_bounce(b"x")
        self.echo.send_count(3)
        self.assertRaises(KeyboardInterrupt, self.echo.run)
        self.assertIs(signal.getsignal(signal.SIGINT), signal.default_int_handler)
        self.assertEqual(self.echo.run(), [(0,), (1,), (2,)])

    def test_ctrl_c_stops_a_flood(self):
        signal.signal(signal.SIGINT, signal.default_int_handler)

        @self.echo.on_gotBytes
        def start(_):
            self.echo.send_forever()
            _thread.start_new_thread(os.kill, (os.getpid(), signal.SIGINT))

        self.echo.send_bounce(b"x")
        self.assertRaises(KeyboardInterrupt, self.echo.run)

    def test_dropped_instance_is_freed_at_once(self):
        self.assertIsNone(weakref.ref(echo.Instance(heap="1M"))())

    def test_only_results_can_be_copied(self):
        self.assertRaisesRegex(TypeError, "cannot be copied", copy.copy, self.echo)
        self.echo.send_count(2)
        got = pickle.loads(pickle.dumps(self.echo.run()))
        self.assertEqual((got, got[1]._name), ([(0,), (1,)], "gotCount"))


unittest.main()
